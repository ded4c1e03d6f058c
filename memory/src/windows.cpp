// The part of Memory that finds room on an accelerator.

#include <tandem/memory/memory.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

/// A buffer up to this part of a GPU's free memory gets one window for all of it, which then never has to move.
constexpr Index whole_window_divisor = 4;

}  // namespace

Memory::Room Memory::reserve_window(Storage& storage, Range bytes, const Site& site, bool may_evict) {
    const DeviceId device = site.device;
    if (storage.window_for(device, bytes) != nullptr) return Room::made;
    if (bytes.size() > allocator_.device(device).info().memory_bytes) return Room::none;
    while (true) {
        const Range range = window_range_for(storage, bytes, device);
        // Chunks whose halos overlap would otherwise grow one window until it fills the device.
        const bool crowds = range != bytes && range.size() > allocator_.free_bytes(device) / 2;
        if (may_evict && crowds && evict_oldest(device, &storage, bytes)) continue;
        if (Block block = allocator_.on_device(device, range.size())) {
            replace_windows(storage, {device, range, std::move(block), acquisitions_}, *site.upload_stream);
            return Room::made;
        }
        if (!may_evict) return Room::none;
        if (allocator_.retired_bytes(device) >= range.size()) return Room::soon;
        if (!evict_oldest(device, nullptr, {})) return allocator_.retired_bytes(device) > 0 ? Room::soon : Room::none;
    }
}

void Memory::place_window_on_host(Storage& storage, Range bytes, const Site& site) {
    const Range range = window_range_for(storage, bytes, site.device);
    replace_windows(storage, {site.device, range, allocator_.pinned(range.size(), site.device), acquisitions_},
                    *site.upload_stream);
}

Range Memory::window_range_for(const Storage& storage, Range bytes, DeviceId device) const {
    const bool is_small = storage.bytes <= allocator_.free_bytes(device) / whole_window_divisor;
    Range range = is_small && !emulated_.contains(device) ? Range{0, storage.bytes} : bytes;
    storage.visit_windows(device, range, [&](Range, const Window& old) { range = range.hull(old.bytes); });
    return range;
}

void Memory::replace_windows(Storage& storage, Window merged, Stream& stream) {
    const DeviceId device = merged.device;
    const auto stays = [&](const Window& old) { return old.device != device || !old.bytes.overlaps(merged.bytes); };
    const auto first_replaced = std::ranges::partition(storage.windows, stays).begin();
    for (auto old = first_replaced; old != storage.windows.end(); ++old) {
        storage.copies.visit(old->bytes, [&](Range run, Copies copies) {
            if (!copies.holders.contains(device)) return;
            storage.issue(stream, {{device, run, true}}, [&] {
                return stream.copy(merged.address_of(run.first), old->address_of(run.first), run.size(), nullptr);
            });
        });
        retire(storage, std::move(*old));
    }
    storage.windows.erase(first_replaced, storage.windows.end());
    storage.windows.push_back(std::move(merged));
    mirrored_.insert(&storage);
}

/// Whether what it alone holds can be sent to the host now.
bool Memory::can_evict(const Storage& storage, const Window& window) const {
    bool can = true;
    storage.copies.visit(window.bytes, [&](Range run, Copies copies) {
        if (copies.sources() == DeviceSet{window.device}) can &= storage.can_copy(run, true, window.device);
    });
    return can;
}

/// With `only_of`, it looks only at that storage's windows within `only_within`. False if none can go.
bool Memory::evict_oldest(DeviceId device, const Storage* only_of, Range only_within) {
    Storage* owner = nullptr;
    Window* oldest = nullptr;
    for (Storage* storage : mirrored_) {
        if (storage->is_list || storage->is_lent || (only_of != nullptr && storage != only_of)) continue;
        for (Window& window : storage->windows) {
            if (window.device != device || window.block.is_borrowed()) continue;
            if (window.last_used >= (oldest != nullptr ? oldest->last_used : acquisitions_)) continue;
            if (only_of != nullptr && !window.bytes.overlaps(only_within)) continue;
            if (!can_evict(*storage, window)) continue;
            owner = storage;
            oldest = &window;
        }
    }
    if (oldest == nullptr) return false;

    for (const Run& run : missing_runs({owner, oldest->bytes, AccessMode::read})) {
        if (run.sources == DeviceSet{device})
            download(*owner, run.bytes, stream_of(device, Accelerator::download_stream));
    }
    owner->remove_holder(oldest->bytes, device);
    retire(*owner, std::move(*oldest));
    owner->windows.erase(owner->windows.begin() + (oldest - owner->windows.data()));
    return true;
}

}  // namespace tandem::detail
