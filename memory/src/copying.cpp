// The part of Memory that copies between the host's pages and a window: directly, or staged through pinned blocks.

#include <tandem/memory/memory.hpp>
#include <tandem/queues/error.hpp>

#include <algorithm>
#include <cstring>

namespace tandem::detail {
namespace {

/// A staged copy goes in pieces, so that the link carries one while the CPU fills the next.
constexpr Index staged_piece_bytes = Index{8} << 20;

}  // namespace

/// Lets `device` reach the storage's host pages, or else stages it. True if it had to unlock for that.
bool Memory::pin(Storage& storage, DeviceId device, Lock& lock) {
    host_pages(storage);
    Slab& slab = storage.host.slab();
    if (storage.is_staged || allocator_.is_pinned(slab, device)) return false;
    // A driver refuses a file that is mapped for reading, for example, and memory that is partly pinned already.
    const bool can_stage = storage.host.is_borrowed() &&
                           (storage.placement == Placement::automatic || storage.placement == Placement::mirrored);
    bool is_refused = false;
    lock.unlock();
    try {
        allocator_.pin(slab, device);
    } catch (const Error&) {
        if (!can_stage) throw;
        is_refused = true;
    }
    lock = this->lock(storage);
    storage.is_staged |= is_refused;
    return true;
}

/// Nothing if it cannot be issued yet.
std::optional<Fence> Memory::download(Storage& storage, Range bytes, Stream& stream, TrafficAccount& account) {
    const DeviceId from = stream.device().id();
    if (!storage.can_copy(bytes, true, from)) return std::nullopt;
    Fence fence;
    storage.visit_windows(from, bytes, [&](Range piece, const Window& window) {
        fence = copy(storage, piece, window, Direction::to_host, stream);
    });
    storage.add_holder(bytes, host_space);
    account.charge(from, Direction::to_host, bytes.size());
    return fence;
}

/// `storage.can_copy` must hold for the bytes.
Fence Memory::copy(Storage& storage, Range bytes, const Window& window, Direction direction, Stream& stream) {
    const bool to_host = direction == Direction::to_host;
    const DeviceId device = stream.device().id();
    std::byte* const host = host_pages(storage);
    const auto issue = [&](Range piece, std::byte* on_host) {
        return storage.issue(stream, {{host_space, piece, to_host}, {device, piece, !to_host}}, [&] {
            return transfers(device).copy(stream, direction, {on_host, static_cast<std::size_t>(piece.size())},
                                          window.address_of(piece.first));
        });
    };
    if (!storage.is_staged) {
        allocator_.pin(storage.host.slab(), device);  // Only an eviction has not done so before it locked.
        return issue(bytes, host + bytes.first);
    }
    Fence fence;
    for (Index first = bytes.first; first < bytes.last; first += staged_piece_bytes) {
        const Range piece{first, std::min(first + staged_piece_bytes, bytes.last)};
        std::list<StagedDownload> staged(1);
        Block& block = staged.front().block = allocator_.pinned(piece.size(), device);
        if (!to_host) std::memcpy(block.data(), host + first, piece.size());
        fence = staged.front().fence = issue(piece, block.data());
        staged.front().bytes = piece;
        to_host ? storage.staged_downloads.splice(storage.staged_downloads.end(), staged)
                : allocator_.retire(std::move(block), host_space, {fence});
    }
    return fence;
}

}  // namespace tandem::detail
