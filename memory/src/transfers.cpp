// The part of Memory that moves data to where a chunk needs it.

#include <tandem/memory/memory.hpp>

#include <cstring>

namespace tandem::detail {
namespace {

constexpr std::byte poison{0xff};

Touch touch_of(const Use& use) {
    return {use.space, use.bytes, use.mode != AccessMode::read};
}

void clear_failures(const Use& use) {
    if (replaces_failures(use.mode) && use.storage->failure_in(use.bytes))
        use.storage->failures.assign(use.bytes, nullptr);
}

}  // namespace

bool Memory::acquire(std::span<Use> uses, const Site& site) {
    allocator_.age(site.device);
    for (const Use& use : uses) pin_borrowed(*use.storage, site.device);
    if (!claim_windows(uses, site.device) && !make_valid(uses, site)) return false;
    if (site.kernel_stream == nullptr) return true;
    for (const Use& use : uses) use.storage->activities.order(touch_of(use), *site.kernel_stream);
    return true;
}

/// Keeps the windows that are there from being evicted to make room for another use. True if each use has one that is
/// valid, as in iterative work; its address is then set.
bool Memory::claim_windows(std::span<Use> uses, DeviceId device) {
    ++acquisitions_;
    bool are_valid = true;
    for (Use& use : uses) {
        use.space = use.from_host && !use.storage->is_staged ? host_space : home_of(*use.storage, device);
        Window* window = use.storage->window_for(use.space, use.bytes);
        if (window != nullptr) window->last_used = acquisitions_;
        are_valid = are_valid && window != nullptr && !use.bytes.empty() &&
                    (!needs_values(use.mode) || use.storage->is_valid(use.bytes, use.space));
        if (are_valid) use.address = window->address_of(use.bytes.first);
    }
    return are_valid;
}

bool Memory::make_valid(std::span<Use> uses, const Site& site) {
    // All windows come before any address, since making room can also move one.
    for (const Use& use : uses) {
        if (use.space == host_space || use.bytes.empty()) continue;
        const Room room = reserve_window(*use.storage, use.bytes, site, true);
        if (room == Room::soon) return false;
        if (room == Room::none && use.storage->is_staged) place_window_on_host(*use.storage, use.bytes, site);
        if (room == Room::made || use.storage->is_staged) continue;
        // Two accesses of one buffer must see the same memory.
        for (Use& other : uses) other.space = other.storage == use.storage ? host_space : other.space;
    }
    bool ready = true;
    for (const Use& use : uses) ready &= bring_to_host(use, site.device);
    if (!ready) return false;
    for (Use& use : uses) {
        use.address = nullptr;
        if (use.bytes.empty()) continue;
        use.space == host_space ? serve_from_host(use, site) : serve_from_device(use, site);
    }
    return true;
}

void Memory::commit(std::span<const Use> uses, Fence fence) {
    for (const Use& use : uses) {
        if (fence.stream != nullptr && !use.bytes.empty()) use.storage->activities.note(touch_of(use), fence);
        clear_failures(use);
        book_write(use);
    }
}

void Memory::begin_on_cpu(std::span<Use> uses) {
    for (Use& use : uses) {
        use.storage->cpu_uses.add(use);
        clear_failures(use);
    }
}

void Memory::end_on_cpu(std::span<const Use> uses) {
    for (const Use& use : uses) {
        use.storage->cpu_uses.remove(use);
        book_write(use);
    }
}

void Memory::book_write(const Use& use) {
    if (use.mode == AccessMode::read || use.bytes.empty()) return;
    if (!emulated_.empty()) poison_stale_copies(use);
    use.storage->copies.assign(use.bytes, {{use.space}, true});
}

const std::vector<Memory::Run>& Memory::missing_runs(const Use& use) {
    runs_.clear();
    if (!needs_values(use.mode)) return runs_;
    use.storage->copies.visit(use.bytes, [&](Range bytes, Copies copies) {
        if (!copies.holders.contains(use.space)) runs_.push_back({bytes, copies.sources()});
    });
    return runs_;
}

// Data travels between two accelerators through the host.
bool Memory::bring_to_host(const Use& use, DeviceId device) {
    Storage& storage = *use.storage;
    bool ready = true;
    for (const auto& [bytes, sources] : missing_runs(use)) {
        if (sources.empty()) continue;
        if (!sources.contains(host_space)) {
            ready &= download(storage, bytes, stream_of(*sources.begin(), Accelerator::download_stream)).has_value();
        }
        if (use.space != host_space) ready &= storage.can_copy(bytes, false, device);
    }
    return ready && storage.activities.can_order(touch_of(use), device);
}

bool Memory::restore(Storage& storage, Space space) {
    if (space != host_space && allocator_.device(space).fault()) return true;
    std::vector<Use> uses;
    storage.failures.visit({0, storage.bytes}, [&](Range sound, const SharedFailure& failure) {
        if (failure) return;
        storage.copies.visit(sound, [&](Range run, Copies copies) {
            if (copies.sources().empty() || copies.holders.contains(space)) return;
            if (space != host_space || !storage.cpu_uses.conflict_with(run, true))
                uses.push_back({&storage, run, AccessMode::read});
        });
    });
    return acquire(uses,
                   {space, nullptr, space == host_space ? nullptr : &stream_of(space, Accelerator::upload_stream)});
}

void Memory::restore_all() {
    for (Storage* storage : mirrored_) restore(*storage, host_space);
}

/// Nothing if it cannot be issued yet.
std::optional<Fence> Memory::download(Storage& storage, Range bytes, Stream& stream) {
    const DeviceId from = stream.device().id();
    if (!storage.can_copy(bytes, true, from)) return std::nullopt;
    Fence fence;
    storage.visit_windows(from, bytes, [&](Range piece, const Window& window) {
        fence = copy(storage, piece, window, Direction::to_host, stream);
    });
    storage.add_holder(bytes, host_space);
    return fence;
}

Fence Memory::write_back(const Use& use, Range bytes, Stream& stream) {
    bytes = bytes.intersection(use.bytes);
    return use.space == host_space || bytes.empty() ? Fence{} : download(*use.storage, bytes, stream).value_or(Fence{});
}

void Memory::prefetch(Storage& storage, Range bytes, DeviceId device) {
    Use use{&storage, bytes, AccessMode::read, false, home_of(storage, device)};
    if (use.space == host_space || storage.missing_bytes(bytes, device) == 0 ||
        storage.missing_bytes(bytes, host_space) > 0)
        return;
    pin_borrowed(storage, device);
    const Site site{device, nullptr, &stream_of(device, Accelerator::upload_stream)};
    if (reserve_window(storage, bytes, site, false) == Room::made && bring_to_host(use, device))
        serve_from_device(use, site);
}

void Memory::serve_from_host(Use& use, const Site& site) {
    Storage& storage = *use.storage;
    std::byte* host = host_pages(storage);
    const bool is_coherent = storage.placement == Placement::managed || storage.placement == Placement::system;
    if (site.device != cpu_device && !is_coherent) allocator_.pin(storage.host, site.device);
    for (const Run& unwritten : missing_runs(use)) {
        if (!storage.host.fresh()) std::memset(host + unwritten.bytes.first, 0, unwritten.bytes.size());
        storage.add_holder(unwritten.bytes, host_space);
    }
    use.address = host + use.bytes.first;
}

void Memory::serve_from_device(Use& use, const Site& site) {
    Storage& storage = *use.storage;
    const Window& window = *storage.window_for(use.space, use.bytes);
    Stream& stream = *site.upload_stream;
    for (const Run& run : missing_runs(use)) {
        const Range bytes = run.bytes;
        if (run.sources.empty()) {
            std::byte* target = window.address_of(bytes.first);
            storage.issue(stream, {{use.space, bytes, true}}, [&] { return stream.fill(target, {}, bytes.size()); });
        } else {
            copy(storage, bytes, window, Direction::to_device, stream);
        }
        storage.add_holder(bytes, use.space);
    }
    use.address = window.address_of(use.bytes.first);
}

// A copy that Tandem forgets to refresh then gives a wrong result, not one that merely looks plausible.
void Memory::poison_stale_copies(const Use& use) {
    Storage& storage = *use.storage;
    storage.copies.visit(use.bytes, [&](Range run, Copies copies) {
        for (const DeviceId device : (copies.holders & emulated_).without(use.space)) {
            Stream& stream = stream_of(device, Accelerator::upload_stream);
            storage.visit_windows(device, run, [&](Range piece, const Window& window) {
                storage.issue(stream, {{device, piece, true}},
                              [&] { return stream.fill(window.address_of(piece.first), poison, piece.size()); });
            });
        }
    });
}

}  // namespace tandem::detail
