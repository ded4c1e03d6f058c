// The part of Memory that copies between the host's pages and a window: directly, or staged through pinned blocks.

#include <tandem/memory/memory.hpp>
#include <tandem/queues/error.hpp>

#include <algorithm>
#include <cstring>

namespace tandem::detail {
namespace {

/// A staged copy goes in pieces, so that the link carries one while the CPU fills the next.
constexpr Index staged_piece_bytes = Index{8} << 20;

/// Calls `function(Rows)` for pieces of about `most` elements.
template <class Function>
void visit_in_pieces(Rows all, Index most, Function function) {
    const Index rows_at_once = std::max<Index>(most / all.length, 1);
    for (Index row = 0; row < all.count; row += rows_at_once) {
        for (Index skipped = 0; skipped < all.length; skipped += most) {
            function(Rows{all.first + row * all.pitch + skipped, std::min(most, all.length - skipped),
                          std::min(rows_at_once, all.count - row), all.pitch});
        }
    }
}

void copy_rows(std::byte* to, const std::byte* from, ByteRows rows) {
    for (Index row = 0; row < rows.count; ++row)
        std::memcpy(to + row * rows.to_pitch, from + row * rows.from_pitch, rows.bytes);
}

ByteRows packing(ByteRows rows) {
    return {rows.bytes, rows.count, rows.bytes, rows.from_pitch};
}

ByteRows unpacking(ByteRows rows) {
    return {rows.bytes, rows.count, rows.to_pitch, rows.bytes};
}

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
std::optional<Fence> Memory::download(Storage& storage, const Box& box, Stream& stream, TrafficAccount& account) {
    const DeviceId from = stream.device().id();
    if (!storage.can_copy(box, true, from)) return std::nullopt;
    Fence fence;
    storage.visit_pieces(from, box, [&](const Box& piece, const Window& window) {
        fence = copy(storage, piece, window, Direction::to_host, stream);
    });
    storage.add_holder(box, host_space);
    account.charge(from, Direction::to_host, box.size() * storage.element_bytes);
    return fence;
}

/// `storage.can_copy` must hold for the box.
Fence Memory::copy(Storage& storage, const Box& box, const Window& window, Direction direction, Stream& stream) {
    const bool to_host = direction == Direction::to_host;
    const DeviceId device = stream.device().id();
    std::byte* const host = host_pages(storage);
    const Index element_bytes = storage.element_bytes;
    Fence fence;
    const auto issue = [&](Index first, std::byte* on_host, ByteRows rows) {
        std::byte* const on_device = window.address_of(first, element_bytes);
        fence = storage.issue(stream, {{host_space, box, to_host}, {device, box, !to_host}}, [&] {
            return transfers(device).copy(stream, direction, to_host ? on_host : on_device,
                                          to_host ? on_device : on_host, rows);
        });
    };
    const auto stage = [&](Rows piece) {
        const ByteRows rows = storage.bytes_of(piece);
        std::list<StagedDownload> staged;
        Block& block =
            staged.emplace_back(StagedDownload{allocator_.pinned(rows.bytes * rows.count, device), box, piece, {}})
                .block;
        if (!to_host) copy_rows(block.data(), host + piece.first * element_bytes, packing(rows));
        issue(piece.first, block.data(), to_host ? packing(rows) : unpacking(rows));
        staged.front().fence = fence;
        to_host ? storage.staged_downloads.splice(storage.staged_downloads.end(), staged)
                : allocator_.retire(std::move(block), host_space, {fence});
    };
    // Only an eviction has not pinned the pages before it locked.
    if (!storage.is_staged) allocator_.pin(storage.host.slab(), device);
    storage.layout.visit_rows(box, [&](Rows rows) {
        storage.is_staged ? visit_in_pieces(rows, divide_up(staged_piece_bytes, element_bytes), stage)
                          : issue(rows.first, host + rows.first * element_bytes, storage.bytes_of(rows));
    });
    return fence;
}

void Memory::unpack(const StagedDownload& download, Storage& storage) {
    copy_rows(storage.host.data() + download.rows.first * storage.element_bytes, download.block.data(),
              unpacking(storage.bytes_of(download.rows)));
}

}  // namespace tandem::detail
