#include "searchers.hpp"

#include "text.hpp"
#include "tuning.hpp"
#include "workgroup/scratch.hpp"

#include <tandem/queues/error.hpp>

#include <algorithm>
#include <string>

namespace tandem::haar {
namespace {

int rows_that_fit(double scratch_bytes, Size window, const TableLayout& layout) {
    int rows = Tile::max_rows;
    while (rows > 0 && workgroup::Scratch::bytes(window, layout, rows) > scratch_bytes) --rows;
    return rows;
}

int rows_that_leave(int tiles_per_unit, const DeviceInfo& device, std::int64_t windows) {
    const std::int64_t rows = windows / Tile::max_columns / device.compute_units / tiles_per_unit;
    return static_cast<int>(std::min<std::int64_t>(rows, Tile::max_rows));
}

/// Tall tiles build fewer pixels twice and keep more lanes busy. Low ones let more workgroups run at once.
int rows_for(const DeviceInfo& device, Size window, const TableLayout& layout, std::int64_t windows) {
    const auto most_bytes = static_cast<double>(device.max_scratch_bytes);
    const int preferred = std::min(rows_that_fit(most_bytes * tuning::scratch_share, window, layout),
                                   rows_that_leave(tuning::tiles_per_unit, device, windows));
    return std::min(std::max(preferred, tuning::least_tile_rows), rows_that_fit(most_bytes, window, layout));
}

}  // namespace

Searchers choose_searchers(const std::vector<DeviceInfo>& devices, const SearchSettings& settings, std::int64_t windows,
                           bool accelerators_only) {
    Searchers chosen{{}, {Tile::max_rows, Tile::max_rows}};
    std::string too_small;
    int cpu_rows = tuning::cpu_least_tile_rows;
    for (const DeviceInfo& device : devices) {
        if (device.kind == DeviceKind::cpu) {
            if (!accelerators_only) chosen.devices.insert(device.id);
            cpu_rows = std::max(cpu_rows, rows_that_leave(tuning::cpu_tiles_per_thread, device, windows));
            continue;
        }
        const int rows[] = {rows_for(device, settings.window, settings.layouts[0], windows),
                            rows_for(device, settings.window, settings.layouts[1], windows)};
        if (std::ranges::min(rows) == 0) {
            too_small = device.name;
            continue;
        }
        chosen.devices.insert(device.id);
        for (const int step : {0, 1}) chosen.tile_rows[step] = std::min(chosen.tile_rows[step], rows[step]);
    }
    if (chosen.accelerators().empty()) std::ranges::fill(chosen.tile_rows, cpu_rows);

    if (!chosen.devices.empty()) return chosen;
    if (!too_small.empty()) {
        throw Error("the cascade's " + to_string(settings.window) + " window needs more scratch memory than " +
                    too_small + " has; use the CPU");
    }
    if (accelerators_only) throw UsageError("a stage cut needs a GPU or an emulated device, and there is none");
    throw Error("the runtime has no working device");
}

}  // namespace tandem::haar
