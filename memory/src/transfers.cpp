// The half of Memory that moves data to where a chunk needs it.

#include <tandem/memory/memory.hpp>

#include <algorithm>
#include <cstring>
#include <initializer_list>

namespace tandem::detail {
namespace {

/// A buffer up to this part of a GPU's free memory gets one window for all of it, which then never has to move.
constexpr Index whole_window_divisor = 4;
constexpr std::byte poison{0xff};

/// Issues `operation` on `stream` behind all that conflicts with `touches`, and notes it.
template <class Operation>
void issue(Storage& storage, Stream& stream, std::initializer_list<Touch> touches, Operation operation) {
    for (const Touch& touch : touches) storage.activities.order(touch, stream);
    const Fence fence = operation();
    for (const Touch& touch : touches) storage.activities.note(touch, fence);
}

void add_holder(Storage& storage, Range bytes, Space space) {
    storage.holders.update(bytes, [&](Range, DeviceSet& holders) { holders.insert(space); });
}

/// Calls `function(Range, const Window&)` for each piece of `bytes` that a window on `device` has room for.
template <class Function>
void visit_windows(const Storage& storage, DeviceId device, Range bytes, Function function) {
    for (const Window& window : storage.windows) {
        if (window.device == device && window.bytes.overlaps(bytes)) function(window.bytes.intersection(bytes), window);
    }
}

Touch touch_of(const Use& use) {
    return {use.space, use.bytes, use.mode != AccessMode::read};
}

}  // namespace

bool Memory::acquire(std::span<Use> uses, const Site& site) {
    // All windows come first, since making room for one use can move the window of another.
    for (Use& use : uses) {
        use.space = home_of(*use.storage, site.device);
        if (use.space == host_space || use.bytes.empty()) continue;
        if (!reserve_window(*use.storage, use.bytes, site)) use.space = host_space;
    }
    bool ready = true;
    for (const Use& use : uses) ready &= bring_to_host(use, site.device);
    if (!ready) return false;
    for (Use& use : uses) {
        use.address = nullptr;
        if (use.bytes.empty()) continue;
        use.space == host_space ? serve_from_host(use, site) : serve_from_device(use, site);
        if (site.kernel_stream != nullptr) use.storage->activities.order(touch_of(use), *site.kernel_stream);
    }
    return true;
}

void Memory::commit(std::span<const Use> uses, Fence fence) {
    for (const Use& use : uses) {
        if (use.bytes.empty()) continue;
        if (fence.stream != nullptr) use.storage->activities.note(touch_of(use), fence);
        if (use.mode == AccessMode::read) continue;
        if (!emulated_.empty()) poison_stale_copies(use);
        use.storage->holders.assign(use.bytes, {use.space});
        if (use.mode == AccessMode::write && use.storage->failure_in(use.bytes)) {
            use.storage->failures.assign(use.bytes, nullptr);
        }
    }
}

const std::vector<Memory::Run>& Memory::missing_runs(const Use& use) {
    runs_.clear();
    if (use.mode == AccessMode::write) return runs_;
    use.storage->holders.visit(use.bytes, [&](Range bytes, DeviceSet holders) {
        if (!holders.contains(use.space)) runs_.push_back({bytes, holders});
    });
    return runs_;
}

bool Memory::reserve_window(Storage& storage, Range bytes, const Site& site) {
    const DeviceId device = site.device;
    if (storage.window_for(device, bytes) != nullptr) return true;

    Range room = bytes;
    if (!emulated_.contains(device) && storage.bytes <= allocator_.free_bytes(device) / whole_window_divisor) {
        room = {0, storage.bytes};
    }
    visit_windows(storage, device, room, [&](Range, const Window& old) { room = room.hull(old.bytes); });
    Window merged{device, room, allocator_.on_device(device, room.size())};
    if (!merged.block) return false;

    Stream& stream = *site.upload_stream;
    const auto stays = [&](const Window& old) { return old.device != device || !old.bytes.overlaps(room); };
    const auto first_replaced = std::partition(storage.windows.begin(), storage.windows.end(), stays);
    for (auto old = first_replaced; old != storage.windows.end(); ++old) {
        storage.holders.visit(old->bytes, [&](Range run, DeviceSet holders) {
            if (!holders.contains(device)) return;
            issue(storage, stream, {{device, run, true}}, [&] {
                return stream.copy(merged.address_of(run.first), old->address_of(run.first), run.size(), nullptr);
            });
        });
        retire(storage, std::move(*old));
    }
    storage.windows.erase(first_replaced, storage.windows.end());
    storage.windows.push_back(std::move(merged));
    mirrored_.insert(&storage);
    return true;
}

// Data travels between two accelerators through the host.
bool Memory::bring_to_host(const Use& use, DeviceId device) {
    Storage& storage = *use.storage;
    bool ready = true;
    for (const auto& [bytes, holders] : missing_runs(use)) {
        if (holders.empty()) continue;
        if (!holders.contains(host_space)) ready &= download(storage, bytes, *holders.begin());
        ready &= storage.activities.can_order({host_space, bytes, false}, device);
    }
    return ready && storage.activities.can_order(touch_of(use), device);
}

bool Memory::download(Storage& storage, Range bytes, DeviceId from) {
    if (!storage.activities.can_order({host_space, bytes, true}, from)) return false;
    std::byte* host = host_pages(storage);
    allocator_.pin(storage.host, from);
    Stream& stream = *allocator_.device(from).streams()[Accelerator::download_stream];
    visit_windows(storage, from, bytes, [&](Range piece, const Window& window) {
        issue(storage, stream, {{from, piece, false}, {host_space, piece, true}},
              [&] { return stream.copy(host + piece.first, window.address_of(piece.first), piece.size(), nullptr); });
    });
    add_holder(storage, bytes, host_space);
    return true;
}

void Memory::serve_from_host(Use& use, const Site& site) {
    Storage& storage = *use.storage;
    std::byte* host = host_pages(storage);
    if (site.device != cpu_device) allocator_.pin(storage.host, site.device);
    for (const Run& unwritten : missing_runs(use)) {
        if (!storage.host.fresh()) std::memset(host + unwritten.bytes.first, 0, unwritten.bytes.size());
        add_holder(storage, unwritten.bytes, host_space);
    }
    use.address = host + use.bytes.first;
}

void Memory::serve_from_device(Use& use, const Site& site) {
    Storage& storage = *use.storage;
    const Window& window = *storage.window_for(use.space, use.bytes);
    Stream& stream = *site.upload_stream;
    for (const Run& run : missing_runs(use)) {
        const Range bytes = run.bytes;
        std::byte* target = window.address_of(bytes.first);
        if (run.holders.empty()) {
            issue(storage, stream, {{use.space, bytes, true}}, [&] { return stream.fill(target, {}, bytes.size()); });
        } else {
            const std::byte* source = host_pages(storage) + bytes.first;
            allocator_.pin(storage.host, use.space);
            issue(storage, stream, {{host_space, bytes, false}, {use.space, bytes, true}},
                  [&] { return stream.copy(target, source, bytes.size(), nullptr); });
        }
        add_holder(storage, bytes, use.space);
    }
    use.address = window.address_of(use.bytes.first);
}

// A copy that Tandem forgets to refresh then gives a wrong result, not one that merely looks plausible.
void Memory::poison_stale_copies(const Use& use) {
    Storage& storage = *use.storage;
    storage.holders.visit(use.bytes, [&](Range run, DeviceSet holders) {
        for (const DeviceId device : (holders & emulated_).without(use.space)) {
            Stream& stream = *allocator_.device(device).streams()[Accelerator::upload_stream];
            visit_windows(storage, device, run, [&](Range piece, const Window& window) {
                issue(storage, stream, {{device, piece, true}},
                      [&] { return stream.fill(window.address_of(piece.first), poison, piece.size()); });
            });
        }
    });
}

}  // namespace tandem::detail
