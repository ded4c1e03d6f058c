#include "commands.hpp"
#include "console.hpp"
#include "drawings.hpp"
#include "input_guard.hpp"
#include "interruption.hpp"
#include "progress_bar.hpp"
#include "ranks.hpp"
#include "report.hpp"

#include <tandem/haar/batch_detector.hpp>
#include <tandem/queues/error.hpp>
#include <tandem/runtime/runtime.hpp>

#include <cstdlib>
#include <utility>

namespace tandem::cli {
namespace {

Printout printout_of(const PictureReport& report, OutputStyle style) {
    const haar::PictureResult& result = report.result;
    Printout printout{result.input, result.frame.has_value(),
                      style == OutputStyle::json ? as_json(report) : as_text(report)};
    if (!result.error.empty()) printout.complaints.push_back(failure_message(report));
    if (result.error.empty() && result.is_end_missing) printout.complaints.push_back(missing_end_message(report));
    if (!result.pixels_error.empty()) printout.complaints.push_back(result.pixels_error);
    printout.has_failed = !result.error.empty() || !result.pixels_error.empty();
    return printout;
}

/// The search of one process.
class Searcher {
public:
    Searcher(const Detect& command, std::span<const haar::Input> inputs) : command_(command), inputs_(inputs) {}

    void operator()(const NextInput& next, const Print& print) const {
        const std::filesystem::path trace = trace_file();
        std::optional<InputGuard> guard;
        if (command_.draw || !trace.empty()) guard.emplace(inputs_, command_.cascade);
        if (!trace.empty()) guard->check("--trace", trace);
        std::optional<Drawings> drawings;
        if (command_.draw) drawings.emplace(*command_.draw, inputs_, *guard);

        restore_settings_on_interruption(command_.power);
        // Before the model, so that the GPUs start while it loads.
        Runtime runtime{{.devices = command_.devices,
                         .trace_file = trace,
                         .objective = command_.objective,
                         .power = command_.power}};
        search_all(runtime, drawings, next, print);
        const Uninterrupted whole_trace;
        runtime.close();
    }

private:
    /// Each rank has its own. The variable is read here so that the inputs are guarded against it too.
    std::filesystem::path trace_file() const {
        const char* variable = std::getenv("TANDEM_TRACE");
        std::filesystem::path file = command_.trace.empty() && variable != nullptr ? variable : command_.trace;
        if (file.empty()) return file;
        if (command_.draw && weakly_canonical(absolute(file)) == weakly_canonical(absolute(*command_.draw)))
            throw UsageError("--trace would overwrite the file of --draw");
        if (const auto rank = own_rank()) file.replace_extension(std::to_string(*rank) + file.extension().string());
        return file;
    }

    void search_all(Runtime& runtime, std::optional<Drawings>& drawings, const NextInput& next,
                    const Print& print) const {
        const haar::Cascade cascade = haar::Cascade::load(command_.cascade);
        // This waits for the GPUs, or else the median would mix runs with and without them.
        if (command_.repeat > 1) runtime.devices();
        // The batch counts only what it is pushed.
        std::vector<std::size_t> pushed(inputs_.size());
        const auto renumbered = [&](haar::PictureResult result) {
            result.input = pushed[result.input];
            return result;
        };
        haar::BatchOptions options{.detect = command_.options,
                                   .equalize = command_.equalize,
                                   .repeat = command_.repeat,
                                   .expected_inputs = own_rank() ? 0 : inputs_.size()};
        if (drawings) {
            drawings->prepare();
            options.use_pixels = [&](const haar::PictureResult& result, haar::ImageView picture) {
                drawings->write(renumbered(result), picture);
            };
        }
        const auto report = [&](haar::PictureResult result) {
            if (drawings) drawings->complete(result);
            const std::string& file = inputs_[pushed[result.input]].path;
            print(printout_of({file, renumbered(std::move(result))}, command_.style));
        };
        haar::BatchDetector batch{runtime, cascade, std::move(options), report};
        auto slot = pushed.begin();
        while (const std::optional<std::size_t> input = next()) {
            *slot++ = *input;
            batch.push(inputs_[*input]);
        }
        batch.wait();
        if (drawings) drawings->finish();
    }

    const Detect& command_;
    std::span<const haar::Input> inputs_;
};

}  // namespace

ExitCode run(const Detect& command) {
    // Listed in full first, so that a drawing can neither replace an input nor be taken for one.
    const std::vector<haar::Input> inputs = haar::list_inputs(command.inputs);
    ExitCode code = ExitCode::done;
    bool has_result = false;
    ProgressBar progress{inputs.size()};
    const auto show = [&](const Printout& printout) {
        has_result = true;
        if (printout.has_failed) code = ExitCode::failed;
        progress.advance(printout.is_frame ? printout.input : printout.input + 1);
        progress.print_above([&] {
            print(printout.text);
            for (const std::string& complaint : printout.complaints) complain(complaint);
        });
    };

    const Searcher search{command, inputs};
    if (own_rank()) {
        search_on_all_ranks(inputs, search, show);
    } else {
        std::size_t taken = 0;
        search([&] { return taken < inputs.size() ? std::optional{taken++} : std::nullopt; }, show);
    }
    if (!has_result && own_rank().value_or(0) == 0)
        progress.print_above([] { complain("the input holds no picture"); });
    return code;
}

}  // namespace tandem::cli
