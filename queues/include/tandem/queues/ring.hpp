#pragma once

#include <tandem/queues/doorbell.hpp>
#include <tandem/queues/packet.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tandem {

/// A user-mode queue of packets, for many producers and one consumer at a time. No call locks or allocates.
///
/// The indices count packets and only grow; a packet's slot is its index modulo the capacity. A producer reserves an
/// index and publishes a packet there. The consumer takes packets in index order and releases their slots, at once or
/// later: slots that it keeps are back-pressure on the producers.
class Ring {
public:
    /// The memory that a ring of `capacity` packets needs, its indices included.
    static std::size_t bytes_for(std::size_t capacity) { return sizeof(Indices) + capacity * sizeof(Packet); }

    /// Throws UsageError unless `capacity` is a power of two. The ring lives in `memory` if that is given, which must
    /// then hold `bytes_for(capacity)` bytes, be aligned to 64 and outlive the ring, as must `doorbell`.
    Ring(std::size_t capacity, Doorbell& doorbell, std::span<std::byte> memory = {});
    Ring(const Ring&) = delete;
    Ring& operator=(const Ring&) = delete;

    /// Reserves the next index, or nothing if the ring is full. Any thread. The caller must publish it soon, since it
    /// holds up the packets behind it.
    std::optional<std::uint64_t> try_reserve();

    /// Fills the slot of a reserved index, and rings the doorbell.
    void publish(std::uint64_t index, const Packet& packet) {
        fill(index, packet);
        doorbell_.ring();
    }
    /// The same for a producer that tells the consumer in a way of its own.
    void fill(std::uint64_t index, const Packet& packet);

    /// Whether `try_reserve` would succeed, for a producer that has the ring to itself.
    bool has_room() { return has_room_for(indices_->write.load(std::memory_order_relaxed)); }

    /// Copies out the next packet, if it has been published. Consumer only.
    bool try_take(Packet& packet);

    /// Hands the slots below `index`, which is at most `take_index()`, back to the producers. Consumer only.
    void release_below(std::uint64_t index) { indices_->read.store(index, std::memory_order_release); }

    /// Whether a reserved index has not been taken yet: the consumer's test for `Doorbell::sleep`.
    bool has_untaken() const { return write_index() != take_index_; }

    std::uint64_t write_index() const { return indices_->write.load(); }
    std::uint64_t read_index() const { return indices_->read.load(std::memory_order_acquire); }
    /// The index of the packet that `try_take` gives next. Consumer only.
    std::uint64_t take_index() const { return take_index_; }
    std::size_t capacity() const { return slots_.size(); }

private:
    struct Indices {
        /// Sequentially consistent: announces work to a consumer on its way into Doorbell::sleep.
        alignas(64) std::atomic<std::uint64_t> write{0};
        /// The producers' copy of `read`, so that they fetch the consumer's cache line only when the ring looks full.
        /// Release and acquire pass on what was acquired from `read`.
        std::atomic<std::uint64_t> known_read{0};
        /// Release pairs with the acquire in read_index(): the consumer is done with a slot before it is refilled.
        alignas(64) std::atomic<std::uint64_t> read{0};
    };

    bool has_room_for(std::uint64_t index);
    Packet& slot(std::uint64_t index) const { return slots_[index & (slots_.size() - 1)]; }

    std::vector<Packet> own_memory_;
    Indices* indices_;
    std::span<Packet> slots_;
    Doorbell& doorbell_;
    alignas(64) std::uint64_t take_index_ = 0;
};

}  // namespace tandem
