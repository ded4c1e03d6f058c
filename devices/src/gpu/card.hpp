#pragma once

#include <tandem/devices/launch.hpp>

#include "gpu/gpu_calls.hpp"

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace tandem::detail::gpu {

/// What the streams of one GPU share.
struct Card {
    /// False, with the card marked as lost, after an error.
    bool succeeded(Status status);

    /// False if the card is lost, as it is from when the process begins to end.
    bool takes_calls(const CurrentDevice& current);

    /// It is loaded at the first call, and stays where it is. Throws Error.
    Function& function(GpuLoader loader);
    Function& function(const KernelCode& code);
    /// The card must be the current device, and idle.
    void unload_modules();

    /// For a launch into `stream` that gave `status`: throws Error if it was refused but the card is well.
    void check_launch(Status status, StreamHandle stream);

    /// Non-blocking, and within the partition. The card must be the current device. Throws Error.
    OwnedStream make_stream(bool urgent) const;

    const DeviceInfo& info;
    int number;
    /// The multiprocessors that its kernels are confined to. Null: all.
    PartitionHandle partition;
    /// The first error that the card cannot recover from.
    std::optional<std::string> fault = {};
    /// Those of its streams, which own them.
    std::vector<StreamHandle> streams = {};
    std::unordered_map<GpuLoader, Function> functions = {};
    std::unordered_map<const LateCode*, Function> late_functions = {};
    /// An event whose time on the host's clock is known, for placing the others in a trace.
    OwnedStream epoch_stream = {};
    OwnedEvent epoch = {};
    double epoch_seconds = 0;
};

}  // namespace tandem::detail::gpu
