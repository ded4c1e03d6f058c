#pragma once

#include <tandem/scheduler/cost_model.hpp>

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>

namespace tandem::detail {

using WarningHandler = std::function<void(const std::string& message)>;

/// Replaces the file at `path` with what `write` gives, all at once or not at all. Throws Error.
void replace_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

/// Throws the Error that `replace_file` would for want of a folder or a permission.
void check_replaceable(const std::filesystem::path& path);

/// A cost model, and whether its file may be replaced by a newer one.
struct LoadedCostModel {
    CostModel model = {};
    bool may_replace = true;
};

/// An empty model if there is no such file, and also, with a warning, if it is damaged or was learnt on another CPU.
LoadedCostModel load_cost_model(const std::filesystem::path& path, const DeviceInfo& cpu, const WarningHandler& warn);

}  // namespace tandem::detail
