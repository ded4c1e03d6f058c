// The part of Memory that looks after the life of a storage.

#include <tandem/memory/memory.hpp>

#include <algorithm>
#include <cstring>

namespace tandem::detail {
namespace {

constexpr Range everything = RangeMap<DeviceSet>::everything;

}  // namespace

void Memory::add(Accelerator& device) {
    allocator_.add(device);
    if (device.info().kind == DeviceKind::emulated) emulated_.insert(device.id());
}

Space Memory::home_of(const Storage& storage, DeviceId device) const {
    if (device == cpu_device || storage.placement == Placement::mirrored) return device;
    if (storage.placement != Placement::automatic) return host_space;
    return allocator_.device(device).info().integrated && !storage.is_staged ? host_space : device;
}

void Memory::borrow(Storage& storage, void* memory, Space space) {
    const Range all{0, storage.bytes};
    if (all.empty()) return;
    storage.borrowed = {static_cast<std::byte*>(memory), storage.bytes, storage.bytes};
    Block block = Block::borrow(storage.borrowed);
    if (space == host_space) {
        storage.host = std::move(block);
    } else {
        allocator_.pin(block, space);
        storage.windows.push_back({space, all, std::move(block)});
        mirrored_.insert(&storage);
    }
    storage.copies.assign(all, {{space}, true});
}

std::byte* Memory::host_pages(Storage& storage) {
    if (storage.host.bytes() >= storage.bytes) return storage.host.data();
    const Index bytes = std::max(storage.bytes, 2 * storage.host.bytes());
    Block old = std::exchange(
        storage.host, storage.placement == Placement::managed ? allocator_.managed(bytes) : allocator_.on_host(bytes));
    if (old) {  // A list has grown. Downloads that nobody waits for any more would arrive in the old pages.
        storage.activities.visit_downloads([&](Range late, DeviceId) { storage.remove_holder(late, host_space); });
        storage.copies.visit({0, old.bytes()}, [&](Range run, Copies copies) {
            if (!copies.holders.contains(host_space)) return;
            std::memcpy(storage.host.data() + run.first, old.data() + run.first, run.size());
        });
        allocator_.retire(std::move(old), host_space, storage.activities.users_of(host_space, everything));
    }
    return storage.host.data();
}

void Memory::retire(Storage& storage, Window window) {
    allocator_.retire(std::move(window.block), window.device, storage.activities.users_of(window.device, window.bytes));
}

void Memory::lose(DeviceId device, const SharedFailure& failure) {
    for (Storage* storage : mirrored_) {
        storage->activities.visit_downloads([&](Range bytes, DeviceId from) {
            if (from != device) return;
            storage->copies.update(bytes, [&](Range run, Copies& copies) {
                copies.holders = copies.holders.without(host_space);
                if (copies.holders.empty()) storage->failures.assign(run, failure);  // Evicted, or written zero-copy.
            });
        });
        storage->copies.update(everything, [&](Range run, Copies& copies) {
            if (copies.sources() == DeviceSet{device}) storage->failures.assign(run, failure);
            copies.holders = copies.holders.without(device);
        });
        std::erase_if(storage->windows, [&](const Window& window) { return window.device == device; });
    }
}

void Memory::clear(Storage& storage) {
    for (Window& window : storage.windows) retire(storage, std::move(window));
    storage.windows.clear();
    if (std::vector<Fence> users = storage.activities.users_of(host_space, everything); !users.empty()) {
        allocator_.retire(std::move(storage.host), host_space, std::move(users));
    }
    storage.activities = {};  // They concern the memory that was just retired.
    storage.bytes = 0;
    storage.copies.assign(everything, {});
    storage.failures.assign(everything, nullptr);
}

void Memory::release(Storage& storage) {
    clear(storage);
    storage.host = {};
    allocator_.unpin(storage.borrowed);
    mirrored_.erase(&storage);
}

void Memory::append(Storage& storage, std::span<const std::byte> bytes) {
    const Range added{storage.bytes, storage.bytes + static_cast<Index>(bytes.size())};
    if (added.empty()) return;
    storage.bytes = added.last;
    std::memcpy(host_pages(storage) + added.first, bytes.data(), bytes.size());
    storage.copies.assign(added, {{host_space}, true});
}

void Memory::append(Storage& storage, Block block, Index bytes, Fence writer) {
    const Range added{storage.bytes, storage.bytes + bytes};
    if (added.empty()) return;
    const DeviceId device = writer.stream->device().id();
    storage.bytes = added.last;
    storage.windows.push_back({device, added, std::move(block)});
    storage.copies.assign(added, {{device}, true});
    storage.activities.note({device, added, true}, writer);
    mirrored_.insert(&storage);
}

void Memory::move(Storage& from, Storage& to) {
    clear(to);
    std::swap(from, to);
    mirrored_.insert(&to);
}

void Memory::truncate(Storage& storage, Index bytes) {
    storage.bytes = bytes;
    storage.copies.assign({bytes, everything.last}, {});
    for (Window& window : storage.windows) {
        if (window.bytes.last <= bytes) continue;
        const Range kept = window.bytes.intersection({0, bytes});
        if (kept.empty()) retire(storage, {window.device, window.bytes, std::move(window.block)});
        window.bytes = kept;
    }
    std::erase_if(storage.windows, [](const Window& window) { return !window.block; });
}

}  // namespace tandem::detail
