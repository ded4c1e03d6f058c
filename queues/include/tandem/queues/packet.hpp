#pragma once

#include <tandem/queues/grid.hpp>

#include <cstddef>
#include <cstdint>

namespace tandem {

namespace detail {
class SignalLink;
}

/// The codes are HSA's.
enum class PacketType : std::uint8_t {
    invalid = 1,  ///< A slot that holds no packet.
    kernel_dispatch = 2,
    barrier_and = 3,
    host_task = 4,
    barrier_or = 5,
};

/// One piece of work in a ring. Like an HSA packet, but with 64-bit extents, and with all that has no fixed size
/// (kernel, accesses, dependencies) in the record that it points to.
struct alignas(64) Packet {
    /// Written last, with release order, so that it publishes the other fields.
    PacketType type = PacketType::invalid;
    /// The barrier bit: start only when every earlier packet of the ring has completed.
    bool barrier = false;
    std::uint16_t dimensions = 1;
    std::uint32_t scratch_bytes = 0;
    std::uint16_t workgroup[3] = {};
    std::uint16_t reserved = 0;
    Index grid[3] = {};
    void* record = nullptr;
    /// The packet's place among those of its queue.
    std::uint64_t sequence = 0;
    /// Decremented when the packet has completed. May be null. The record keeps it alive.
    detail::SignalLink* completion = nullptr;

    /// `geometry` must be valid.
    constexpr void set_geometry(const Geometry& geometry) {
        dimensions = static_cast<std::uint16_t>(geometry.grid.dimensions);
        scratch_bytes = static_cast<std::uint32_t>(geometry.scratch_bytes);
        for (int dimension = 0; dimension < 3; ++dimension) {
            workgroup[dimension] = static_cast<std::uint16_t>(geometry.workgroup[dimension]);
            grid[dimension] = geometry.grid[dimension];
        }
    }

    constexpr Geometry geometry() const {
        Geometry result{Shape{grid[0], grid[1], grid[2]}, {workgroup[0], workgroup[1], workgroup[2]}, scratch_bytes};
        result.grid.dimensions = dimensions;
        return result;
    }
};

static_assert(sizeof(Packet) == 64 && offsetof(Packet, type) == 0);

}  // namespace tandem
