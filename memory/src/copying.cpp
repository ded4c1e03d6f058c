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

// A driver refuses a file that is mapped for reading, for example, and memory that is partly pinned already.
void Memory::pin_borrowed(Storage& storage, DeviceId device) {
    const bool is_mirrored = storage.placement == Placement::automatic || storage.placement == Placement::mirrored;
    if (device == cpu_device || !storage.host.is_borrowed() || storage.is_staged || !is_mirrored) return;
    try {
        allocator_.pin(storage.host, device);
    } catch (const Error&) {
        storage.is_staged = true;
    }
}

/// `storage.can_copy` must hold for the bytes.
Fence Memory::copy(Storage& storage, Range bytes, const Window& window, Direction direction, Stream& stream) {
    const bool to_host = direction == Direction::to_host;
    std::byte* host = host_pages(storage);
    if (!storage.is_staged) allocator_.pin(storage.host, window.device);
    const Index step = storage.is_staged ? staged_piece_bytes : bytes.size();
    Fence fence;
    for (Index first = bytes.first; first < bytes.last; first += step) {
        const Range piece{first, std::min(first + step, bytes.last)};
        const std::span on_host{host + first, static_cast<std::size_t>(piece.size())};
        std::byte* on_device = window.address_of(first);
        fence = storage.issue(stream, {{host_space, piece, to_host}, {window.device, piece, !to_host}}, [&] {
            return storage.is_staged ? copy_staged(stream, direction, on_host, on_device)
                                     : transfers_.copy(stream, direction, on_host, on_device);
        });
    }
    return fence;
}

Fence Memory::copy_staged(Stream& stream, Direction direction, std::span<std::byte> on_host, std::byte* on_device) {
    Block block = allocator_.pinned(std::ssize(on_host), stream.device().id());
    if (direction == Direction::to_device) std::memcpy(block.data(), on_host.data(), on_host.size());
    const Fence fence = transfers_.copy(stream, direction, {block.data(), on_host.size()}, on_device);
    if (direction == Direction::to_device) {
        allocator_.retire(std::move(block), host_space, {fence});
    } else {
        staged_downloads_.push_back({std::move(block), on_host, fence});
    }
    return fence;
}

void Memory::deliver_staged() {
    for (const auto& [block, target, fence] : staged_downloads_) {
        if (fence.reached()) std::memcpy(target.data(), block.data(), target.size());
    }
    std::erase_if(staged_downloads_, [](const StagedDownload& download) { return is_over(download.fence); });
}

}  // namespace tandem::detail
