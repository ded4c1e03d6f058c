#include <tandem/queues/error.hpp>
#include <tandem/queues/prefetch.hpp>
#include <tandem/queues/ring.hpp>

#include <bit>
#include <cstring>
#include <memory>
#include <string>

namespace tandem {
namespace {

constexpr std::size_t max_capacity = std::size_t{1} << 24;
/// The consumer has had the slots last.
constexpr std::uint64_t prefetch_distance = 4;

/// Copies all but the type, which the other side may be polling.
void copy_body(Packet& to, const Packet& from) {
    constexpr std::size_t skipped = sizeof(PacketType);
    std::memcpy(reinterpret_cast<std::byte*>(&to) + skipped, reinterpret_cast<const std::byte*>(&from) + skipped,
                sizeof(Packet) - skipped);
}

}  // namespace

Ring::Ring(std::size_t capacity, Doorbell& doorbell, std::span<std::byte> memory) : doorbell_(doorbell) {
    if (!std::has_single_bit(capacity) || capacity > max_capacity) {
        throw UsageError("ring capacity " + std::to_string(capacity) + " is not a power of two up to 2^24");
    }
    if (memory.empty()) {
        own_memory_.resize(bytes_for(capacity) / sizeof(Packet));
        memory = std::as_writable_bytes(std::span{own_memory_});
    }
    if (memory.size() < bytes_for(capacity) || reinterpret_cast<std::uintptr_t>(memory.data()) % alignof(Packet) != 0) {
        throw UsageError("a ring of " + std::to_string(capacity) + " packets needs " +
                         std::to_string(bytes_for(capacity)) + " bytes of memory, aligned to 64");
    }
    indices_ = new (memory.data()) Indices;
    slots_ = {reinterpret_cast<Packet*>(memory.data() + sizeof(Indices)), capacity};
    std::ranges::uninitialized_default_construct(slots_);
}

bool Ring::has_room_for(std::uint64_t index) {
    if (index < indices_->known_read.load(std::memory_order_acquire) + capacity()) return true;
    const std::uint64_t read = read_index();
    indices_->known_read.store(read, std::memory_order_release);
    return index < read + capacity();
}

std::optional<std::uint64_t> Ring::try_reserve() {
    std::uint64_t index = indices_->write.load(std::memory_order_relaxed);
    do {
        if (!has_room_for(index)) return std::nullopt;
    } while (!indices_->write.compare_exchange_weak(index, index + 1));
    return index;
}

void Ring::fill(std::uint64_t index, const Packet& packet) {
    Packet& target = slot(index);
    copy_body(target, packet);
    std::atomic_ref{target.type}.store(packet.type, std::memory_order_release);  // Pairs with try_take().
    detail::prefetch_for_writing(&slot(index + prefetch_distance));
}

bool Ring::try_take(Packet& packet) {
    Packet& source = slot(take_index_);
    const std::atomic_ref type{source.type};
    packet.type = type.load(std::memory_order_acquire);  // Pairs with publish().
    if (packet.type == PacketType::invalid) return false;
    copy_body(packet, source);
    type.store(PacketType::invalid, std::memory_order_relaxed);  // Ordered before the refill by release_below().
    ++take_index_;
    return true;
}

}  // namespace tandem
