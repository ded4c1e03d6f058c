// The part of Memory that finds room on an accelerator.

#include <tandem/memory/memory.hpp>

#include <algorithm>
#include <vector>

namespace tandem::detail {
namespace {

/// A buffer up to this part of a GPU's free memory gets one window for all of it, which then never has to move.
constexpr Index whole_window_divisor = 4;

/// The runs of a window that no other memory holds.
std::vector<Range> only_in(const Storage& storage, const Window& window, DeviceId device) {
    std::vector<Range> runs;
    storage.copies.visit(window.bytes, [&](Range run, Copies copies) {
        if (copies.sources() == DeviceSet{device}) runs.push_back(run);
    });
    return runs;
}

}  // namespace

Memory::Room Memory::reserve_window(Storage& storage, Range bytes, const Site& site, bool may_evict) {
    const DeviceId device = site.device;
    for (const bool can_fit = bytes.size() <= allocator_.device(device).info().memory_bytes;;) {
        Lock locked = lock(storage);
        if (storage.window_for(device, bytes) != nullptr) return Room::made;
        const Range range = window_range_for(storage, bytes, device);
        const bool is_staged = storage.is_staged;
        // Chunks whose halos overlap would otherwise grow one window until it fills the device.
        const bool crowds = range != bytes && range.size() > allocator_.free_bytes(device) / 2;
        if (can_fit && may_evict && crowds && evict_within(storage, bytes, site)) continue;
        locked.unlock();

        Block block = can_fit ? allocator_.on_device(device, range.size()) : Block{};
        if (!block && !may_evict) return Room::none;
        if (!block && can_fit) {
            if (allocator_.retired_bytes(device) >= range.size()) return Room::soon;
            const Room room = evict_oldest(site);
            if (room == Room::made) continue;
            if (room == Room::soon || allocator_.retired_bytes(device) > 0) return Room::soon;
        }
        // The device cannot reach the storage's own pages, but it can reach others of the host's.
        if (!block && is_staged) block = allocator_.pinned(range.size(), device);
        if (!block) return Room::none;
        replace_windows(storage, range, std::move(block), site);
        return Room::made;
    }
}

Range Memory::window_range_for(Storage& storage, Range bytes, DeviceId device) {
    const bool is_small = storage.bytes <= allocator_.free_bytes(device) / whole_window_divisor;
    Range range = is_small && !devices_[device]->is_emulated ? Range{0, storage.bytes} : bytes;
    storage.visit_windows(device, range, [&](Range, const Window& old) { range = range.hull(old.bytes); });
    return range;
}

void Memory::replace_windows(Storage& storage, Range bytes, Block block, const Site& site) {
    const DeviceId device = site.device;
    Stream& stream = *site.upload_stream;
    const Lock locked = lock(storage);
    try {
        storage.visit_windows(device, bytes, [&](Range, Window& old) {
            storage.copies.visit(old.bytes, [&](Range run, Copies copies) {
                if (!copies.holders.contains(device)) return;
                std::byte* to = block.data() + (run.first - bytes.first);
                storage.issue(stream, {{device, run, true}},
                              [&] { return stream.copy(to, old.address_of(run.first), run.size(), nullptr); });
            });
        });
        storage.visit_windows(device, bytes, [&](Range, Window& old) { remove_window(storage, device, old); });
        note_use(add_window(storage, device, bytes, std::move(block)), device);
    } catch (const std::bad_alloc&) {
        // Half of the old windows may be gone, so what only they held is given up.
        finish(storage);
        const auto failure = std::make_shared<Failure>("moving a buffer", std::current_exception(), nullptr);
        storage.copies.update(bytes, [&](Range run, Copies& copies) {
            if (storage.window_for(device, run) != nullptr) return;
            if (copies.sources() == DeviceSet{device}) storage.failures.mark(run, failure);
            copies.holders = copies.holders.without(device);
        });
        throw;
    }
}

Window& Memory::add_window(Storage& storage, DeviceId device, Range bytes, Block&& block) {
    Window& window = storage.windows[{device, bytes.last}];
    window = {bytes, std::move(block), &storage};
    const std::lock_guard list_lock{devices_[device]->windows_lock};
    devices_[device]->windows.push_back(window);
    return window;
}

void Memory::note_use(Window& window, DeviceId device) {
    DeviceMemory& memory = *devices_[device];
    const std::lock_guard list_lock{memory.windows_lock};
    window.last_used = memory.acquisitions;
    memory.windows.splice(memory.windows.end(), memory.windows, memory.windows.iterator_to(window));
}

void Memory::remove_window(Storage& storage, DeviceId device, Window& window) {
    allocator_.retire(std::move(window.block), device, storage.activities.users_of(device, window.bytes));
    {
        DeviceMemory& memory = *devices_[device];
        const std::lock_guard list_lock{memory.windows_lock};
        memory.windows.erase(memory.windows.iterator_to(window));
    }
    storage.windows.erase({device, window.bytes.last});
}

/// `soon` if a window might have gone, but its storage was locked.
Memory::Room Memory::evict_oldest(const Site& site) {
    DeviceMemory& memory = *devices_[site.device];
    Room room = Room::none;
    std::unique_lock list_lock{memory.windows_lock};
    for (auto left = memory.windows.size(); left > 0 && !memory.windows.empty(); --left) {
        Window& window = memory.windows.front();
        Storage& storage = *window.storage;
        // One that cannot go now is not asked again at once.
        memory.windows.splice(memory.windows.end(), memory.windows, memory.windows.begin());
        if (window.last_used == memory.acquisitions) continue;
        const Lock locked{storage.lock, std::try_to_lock};
        if (!locked) room = Room::soon;
        if (!locked) continue;
        list_lock.unlock();
        if (evict(storage, window, site)) return Room::made;
        list_lock.lock();
    }
    return room;
}

/// Evicts one of the storage's own windows within `bytes`. False if none can go.
bool Memory::evict_within(Storage& storage, Range bytes, const Site& site) {
    bool has_evicted = false;
    storage.visit_windows(site.device, bytes, [&](Range, Window& window) {
        const bool is_claimed = window.last_used == devices_[site.device]->acquisitions;
        has_evicted = has_evicted || (!is_claimed && evict(storage, window, site));
    });
    return has_evicted;
}

/// False unless what it alone holds can be sent to the host now.
bool Memory::evict(Storage& storage, Window& window, const Site& site) {
    const DeviceId device = site.device;
    const std::vector<Range> runs = only_in(storage, window, device);
    const auto can_go = [&](Range run) { return storage.can_copy(run, true, device); };
    if (storage.keeps_windows || window.block.is_borrowed() || !std::ranges::all_of(runs, can_go)) return false;
    for (const Range run : runs) download(storage, run, stream_of(device, Accelerator::download_stream), site.account);
    storage.remove_holder(window.bytes, device);
    remove_window(storage, device, window);
    return true;
}

void Memory::evict_all(const Site& site) {
    ++devices_[site.device]->acquisitions;
    while (evict_oldest(site) != Room::none) continue;
}

}  // namespace tandem::detail
