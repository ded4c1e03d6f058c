#pragma once

#include <tandem/runtime/runtime_options.hpp>
#include <tandem/scheduler/cost_model.hpp>

#include <filesystem>

namespace tandem::detail {

/// A cost model, and whether its file may be replaced by a newer one.
struct LoadedCostModel {
    CostModel model = {};
    bool may_replace = true;
};

/// An empty model if there is no such file, and also, with a warning, if it is damaged.
LoadedCostModel load_cost_model(const std::filesystem::path& path, const WarningHandler& warn);

}  // namespace tandem::detail
