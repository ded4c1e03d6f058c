#include "engine/files.hpp"

#include <tandem/queues/error.hpp>
#include <tandem/scheduler/cost_model_text.hpp>

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <random>
#include <sstream>
#include <system_error>

namespace tandem::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t max_cost_model_bytes = 64 << 20;

[[noreturn]] void refuse_writing(const fs::path& path, const std::error_code& cause) {
    throw Error("cannot write '" + path.string() + "': " + cause.message());
}

std::error_code last_error() {
    return {errno, std::generic_category()};
}

/// Whether the text is a cost model, if a damaged one, and not some other file that was named by mistake.
bool looks_like_a_cost_model(std::string_view text) {
    return text.empty() || text.starts_with(cost_model_opening) || cost_model_opening.starts_with(text);
}

}  // namespace

void check_replaceable(const fs::path& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) refuse_writing(path, std::make_error_code(std::errc::is_a_directory));
    if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored))
        throw Error("cannot write '" + path.string() + "': it is no regular file");
    if (access(path.has_parent_path() ? path.parent_path().c_str() : ".", W_OK) != 0)
        refuse_writing(path, last_error());
}

void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
    check_replaceable(path);
    fs::path draft = path;
    draft += ".draft" + std::to_string(std::random_device{}());
    std::ofstream out{draft, std::ios::binary};
    if (out) write(out);
    out.close();
    std::error_code error = out ? std::error_code{} : last_error();
    if (out) fs::rename(draft, path, error);
    if (out && !error) return;
    std::error_code ignored;
    fs::remove(draft, ignored);
    refuse_writing(path, error);
}

LoadedCostModel load_cost_model(const fs::path& path, const DeviceInfo& cpu, const WarningHandler& warn) {
    std::error_code error;
    const std::uintmax_t bytes = fs::file_size(path, error);
    if (error == std::errc::no_such_file_or_directory) return {};
    LoadedCostModel loaded{.may_replace = false};
    try {
        if (error) throw Error(error.message());
        if (bytes > max_cost_model_bytes) throw Error("it is too large to be one");
        const std::ifstream in{path, std::ios::binary};
        if (!in) throw Error(last_error().message());
        const std::string text = (std::ostringstream{} << in.rdbuf()).str();
        loaded.may_replace = looks_like_a_cost_model(text);
        CostModel model = cost_model_from_text(text);
        loaded.may_replace = true;
        if (!model.has_machine_like(cpu)) throw Error("it is stale, since it was learnt on another CPU");
        loaded.model = std::move(model);
    } catch (const Error& cause) {
        if (dynamic_cast<const NewerCostModel*>(&cause) != nullptr) loaded.may_replace = false;
        warn("the cost model '" + path.string() + "' is ignored" +
             (loaded.may_replace ? ": " : " and left as it is: ") + cause.what());
    }
    return loaded;
}

}  // namespace tandem::detail
