#include "files/cost_model_file.hpp"

#include <tandem/queues/error.hpp>
#include <tandem/runtime/files.hpp>
#include <tandem/scheduler/cost_model_text.hpp>

namespace tandem::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t max_cost_model_bytes = 64 << 20;

/// Whether the text is a cost model, if a damaged one, and not some other file that was named by mistake.
bool looks_like_a_cost_model(std::string_view text) {
    return text.empty() || text.starts_with(cost_model_opening) || cost_model_opening.starts_with(text);
}

}  // namespace

LoadedCostModel load_cost_model(const fs::path& path, const WarningHandler& warn) {
    std::error_code error;
    const bool is_regular = fs::is_regular_file(path, error);
    if (error == std::errc::no_such_file_or_directory) return {};
    LoadedCostModel loaded{.may_replace = false};
    try {
        if (!error && !is_regular) throw Error("it is no regular file");
        const std::string text = read_file(path, max_cost_model_bytes);
        loaded.may_replace = looks_like_a_cost_model(text);
        loaded = {cost_model_from_text(text)};
    } catch (const Error& cause) {
        if (dynamic_cast<const NewerCostModel*>(&cause) != nullptr) loaded.may_replace = false;
        warn("the cost model '" + path.string() + "' is ignored" +
             (loaded.may_replace ? ": " : " and left as it is: ") + cause.what());
    }
    return loaded;
}

}  // namespace tandem::detail
