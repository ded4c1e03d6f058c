#include "commands.hpp"
#include "console.hpp"
#include "drawing_plan.hpp"
#include "report.hpp"

#include <tandem/haar/draw.hpp>
#include <tandem/haar/image_file.hpp>
#include <tandem/queues/error.hpp>
#include <tandem/runtime/runtime.hpp>

#include <algorithm>
#include <chrono>
#include <new>

namespace tandem::cli {
namespace {

namespace fs = std::filesystem;

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

PictureReport search(haar::Detector& detector, const Detect& command, const fs::path& file, haar::ImageView image) {
    using Clock = std::chrono::steady_clock;
    // The reported time starts at gray pixels.
    const haar::Image gray = haar::to_gray(image);
    haar::DetectResult last_result;
    std::vector<double> times_ms;
    for (int run = 0; run < command.repeat; ++run) {
        const Clock::time_point start = Clock::now();
        last_result = detector.detect(gray.view(), command.options);
        times_ms.push_back(std::chrono::duration<double, std::milli>{Clock::now() - start}.count());
    }
    return {file, image.size(), median(std::move(times_ms)), std::move(last_result)};
}

/// Runs the work on one file. Returns why it failed, in a message that names the file, or nothing.
/// Wrong usage passes through, since it would fail every other input too.
template <class Work>
std::optional<std::string> failure_of(const fs::path& file, const Work& work) {
    const std::string prefix = file.string() + ": ";
    try {
        work();
        return std::nullopt;
    } catch (const UsageError&) {
        throw;
    } catch (const Error& error) {
        const std::string message = error.what();
        return message.starts_with(prefix) ? message : prefix + message;
    } catch (const std::bad_alloc&) {
        return prefix + "out of memory";
    }
}

/// Prints the report on one input, draws it unless `drawing` is empty, and tells whether all went well.
bool process(haar::Detector& detector, const Detect& command, const fs::path& input, const fs::path& drawing) {
    const bool is_json = command.style == OutputStyle::json;
    haar::Image image;
    PictureReport report;
    std::optional<std::string> failure = failure_of(input, [&] {
        image = haar::read_image(input);
        report = search(detector, command, input, image.view());
    });
    if (!failure) {
        // Drawn first, so that whoever reads the report finds the picture in place.
        if (!drawing.empty()) {
            failure = failure_of(drawing, [&] {
                haar::write_image(drawing, haar::draw_detections(image.view(), report.result.detections).view());
            });
        }
        print(is_json ? as_json(report) : as_text(report));
    } else if (is_json) {
        print(as_json(FailureReport{input, *failure}));
    }
    if (failure) complain(*failure);
    return !failure;
}

void create_folder(const fs::path& folder) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) throw Error(folder.string() + ": cannot create the folder: " + error.message());
}

}  // namespace

ExitCode run(const Detect& command) {
    const DrawingPlan drawings = command.draw ? plan_drawings(*command.draw, command.inputs) : DrawingPlan{};
    check_inputs_survive("--trace", {&command.trace, 1}, command.inputs);
    // Before the model, so that the GPUs start while it loads.
    Runtime runtime{{.devices = command.devices, .trace_file = command.trace}};
    haar::Detector detector{runtime, haar::Cascade::load(command.cascade)};
    // This waits for the GPUs, or else the median would mix runs with and without them.
    if (command.repeat > 1) runtime.devices();
    if (!drawings.folder.empty()) create_folder(drawings.folder);

    ExitCode code = ExitCode::done;
    for (std::size_t i = 0; i < command.inputs.size(); ++i) {
        const fs::path drawing = command.draw ? drawings.files[i] : fs::path{};
        if (!process(detector, command, command.inputs[i], drawing)) code = ExitCode::failed;
    }
    return code;
}

}  // namespace tandem::cli
