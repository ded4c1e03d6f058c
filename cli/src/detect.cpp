#include "commands.hpp"
#include "console.hpp"
#include "drawings.hpp"
#include "input_guard.hpp"
#include "interruption.hpp"
#include "progress_bar.hpp"
#include "report.hpp"

#include <tandem/haar/batch_detector.hpp>
#include <tandem/runtime/runtime.hpp>

#include <functional>
#include <utility>

namespace tandem::cli {
namespace {

void show(const PictureReport& report, OutputStyle style) {
    print(style == OutputStyle::json ? as_json(report) : as_text(report));
    if (!report.result.error.empty()) complain(failure_message(report));
    if (!report.result.pixels_error.empty()) complain(report.result.pixels_error);
}

ExitCode search_all(Runtime& runtime, const Detect& command, std::span<const haar::Input> inputs,
                    const std::optional<Drawings>& drawings) {
    const haar::Cascade cascade = haar::Cascade::load(command.cascade);
    // This waits for the GPUs, or else the median would mix runs with and without them.
    if (command.repeat > 1) runtime.devices();
    haar::BatchOptions options{.detect = command.options, .equalize = command.equalize, .repeat = command.repeat};
    if (drawings) {
        drawings->prepare();
        options.use_pixels = std::bind_front(&Drawings::write, &*drawings);
    }

    ExitCode code = ExitCode::done;
    bool has_result = false;
    ProgressBar progress{inputs.size()};
    const auto report = [&](haar::PictureResult result) {
        has_result = true;
        if (!result.error.empty() || !result.pixels_error.empty()) code = ExitCode::failed;
        // A video may have more frames to come.
        progress.advance(result.frame ? result.input : result.input + 1);
        const std::string& file = inputs[result.input].path;
        progress.print_above([&] { show({file, std::move(result)}, command.style); });
    };
    haar::BatchDetector batch{runtime, cascade, std::move(options), report};
    for (const haar::Input& input : inputs) batch.push(input);
    batch.wait();
    if (!has_result) progress.print_above([] { complain("the input holds no picture"); });
    return code;
}

}  // namespace

ExitCode run(const Detect& command) {
    // Listed in full first, so that a drawing can neither replace an input nor be taken for one.
    const std::vector<haar::Input> inputs = haar::list_inputs(command.inputs);
    std::optional<InputGuard> guard;
    if (command.draw || !command.trace.empty()) guard.emplace(inputs, command.cascade);
    if (!command.trace.empty()) guard->check("--trace", command.trace);
    std::optional<Drawings> drawings;
    if (command.draw) drawings.emplace(*command.draw, inputs, *guard);

    // Declared first, so that it lasts while the runtime's destructor writes the trace.
    std::optional<Uninterrupted> whole_trace;
    restore_settings_on_interruption(command.power);
    // Before the model, so that the GPUs start while it loads.
    Runtime runtime{{.devices = command.devices,
                     .trace_file = command.trace,
                     .objective = command.objective,
                     .power = command.power}};
    const ExitCode code = search_all(runtime, command, inputs, drawings);
    whole_trace.emplace();
    return code;
}

}  // namespace tandem::cli
