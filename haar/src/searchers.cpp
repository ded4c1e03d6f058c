#include "searchers.hpp"

#include "text.hpp"
#include "tuning.hpp"
#include "workgroup/scratch.hpp"

#include <tandem/queues/error.hpp>

#include <string>

namespace tandem::haar {
namespace {

int rows_that_fit(const DeviceInfo& device, SearchSettings settings, int most) {
    settings.tile_rows = most;
    while (settings.tile_rows > 0 && workgroup::Scratch::bytes(settings) > device.max_scratch_bytes)
        --settings.tile_rows;
    return settings.tile_rows;
}

}  // namespace

Searchers choose_searchers(const std::vector<DeviceInfo>& devices, const SearchSettings& settings,
                           bool accelerators_only) {
    Searchers chosen{{}, tuning::tile_rows};
    std::string too_small;
    for (const DeviceInfo& device : devices) {
        if (device.kind == DeviceKind::cpu) {
            if (!accelerators_only) chosen.devices.insert(device.id);
        } else if (const int rows = rows_that_fit(device, settings, chosen.tile_rows); rows > 0) {
            chosen.devices.insert(device.id);
            chosen.tile_rows = rows;
        } else {
            too_small = device.name;
        }
    }

    if (!chosen.devices.empty()) return chosen;
    if (!too_small.empty()) {
        throw Error("the cascade's " + to_string(settings.window) + " window needs more scratch memory than " +
                    too_small + " has; use the CPU");
    }
    if (accelerators_only) throw UsageError("a stage cut needs a GPU or an emulated device, and there is none");
    throw Error("the runtime has no working device");
}

}  // namespace tandem::haar
