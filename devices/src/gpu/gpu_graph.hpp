#pragma once

#include <tandem/devices/device.hpp>

#include "gpu/card.hpp"

#include <vector>

namespace tandem::detail::gpu {

/// A recording as the vendor's graph. The card must be current for all but the destructor.
class GpuGraph final : public Recording::Compiled {
public:
    /// Throws Error.
    GpuGraph(const Recording& recording, std::span<const Launch> launches, Card& card, StreamHandle stream);

    /// Changes the nodes whose kernel or data is no longer what it was, and launches the graph. Throws Error.
    void launch(std::span<const Launch> launches, Card& card, StreamHandle stream);

private:
    /// One launch of the recording, as the graph has it now.
    struct Node {
        bool matches(const Launch& launch) const;
        void remember(const Launch& launch);

        std::vector<GraphNodeHandle> calls;
        OwnedMemory reduction_space;
        std::vector<std::byte> kernel;
        std::vector<Binding> bindings;
    };

    OwnedGraph graph_;
    OwnedExecutable executable_;
    std::vector<Node> nodes_;
};

}  // namespace tandem::detail::gpu
