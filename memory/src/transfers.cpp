// The part of Memory that moves data to where a chunk needs it.

#include <tandem/memory/memory.hpp>

#include <boost/container/small_vector.hpp>

#include <cstring>

namespace tandem::detail {
namespace {

constexpr std::byte poison{0xff};
constexpr std::size_t most_unmerged_runs = 16;

struct MissingRun {
    Range bytes;
    /// Empty if the bytes are zero.
    DeviceSet sources;
};

/// The runs of `use` that are not valid in its space.
boost::container::small_vector<MissingRun, 4> missing_runs(const Use& use) {
    boost::container::small_vector<MissingRun, 4> runs;
    if (!needs_values(use.mode)) return runs;
    use.storage->copies.visit(use.bytes, [&](Range bytes, Copies copies) {
        if (copies.holders.contains(use.space)) return;
        if (copies.is_written && copies.holders.empty() && !replaces_failures(use.mode)) {
            if (SharedFailure cause = use.storage->failures.in(bytes)) throw LostData{std::move(cause)};
        }
        runs.push_back({bytes, copies.sources()});
    });
    return runs;
}

void clear_failures(const Use& use) {
    if (replaces_failures(use.mode)) use.storage->failures.clear(use.bytes, use.storage->bytes);
}

void take_off_unbooked(Use& use) {
    if (use.unbooked.is_linked()) use.storage->unbooked_uses.erase(use.storage->unbooked_uses.iterator_to(use));
}

void order_kernel(const Use& use, const Site& site) {
    const Activities& activities = use.storage->activities;
    if (site.kernel_stream == nullptr || activities.are_all_in(*site.kernel_stream)) return;
    const std::lock_guard device_lock{site.kernel_stream->device().lock()};
    activities.order(use.touch(), *site.kernel_stream);
}

Site host_site(TrafficAccount& account) {
    return {cpu_device, nullptr, nullptr, account};
}

}  // namespace

bool Memory::acquire(std::span<Use> uses, const Site& site) {
    try {
        allocator_.age(site.device);
        if (site.device == cpu_device ? serve_all(uses, site) : try_acquire(uses, site)) return true;
    } catch (...) {
        abandon(uses);
        throw;
    }
    abandon(uses);
    return false;
}

void Memory::abandon(std::span<Use> uses) noexcept {
    for (Use& use : uses) {
        const Lock locked{use.storage->lock};
        take_off_unbooked(use);
    }
}

bool Memory::try_acquire(std::span<Use> uses, const Site& site) {
    ++devices_[site.device]->acquisitions;
    bool are_valid = true;
    for (Use& use : uses) are_valid &= claim_if_valid(use, site);
    if (are_valid) return true;
    abandon(uses);

    // All windows come before any address, since making room can also move one.
    for (const Use& use : uses) {
        if (use.space == host_space || use.bytes.empty()) continue;
        const Room room = reserve_window(*use.storage, use.bytes, site, true);
        if (room == Room::soon) return false;
        // Two accesses of one buffer must see the same memory.
        for (Use& other : room == Room::none ? uses : std::span<Use>{})
            other.space = other.storage == use.storage ? host_space : other.space;
    }
    return serve_all(uses, site);
}

bool Memory::serve_all(std::span<Use> uses, const Site& site) {
    bool is_ready = true;
    for (Use& use : uses) {
        Lock locked = lock(*use.storage);
        is_ready &= serve(use, site, locked);
        if (is_ready) use.storage->unbooked_uses.push_back(use);
    }
    return is_ready;
}

/// Chooses the use's space, and keeps a window that is there from being evicted to make room for another use. True if
/// that is valid, as in iterative work; the use is then served.
bool Memory::claim_if_valid(Use& use, const Site& site) {
    Storage& storage = *use.storage;
    Lock locked = lock(storage);
    // Whether the caller's memory can be pinned decides where it is served from.
    if (storage.host.is_borrowed() && storage.placement != Placement::system && storage.placement != Placement::managed)
        pin(storage, site.device, locked);
    use.space = use.from_host && !storage.is_staged ? host_space : home_of(storage, site.device);
    use.address = nullptr;
    if (use.bytes.empty()) return true;
    Window* window = storage.window_for(use.space, use.bytes);
    if (window == nullptr) return false;
    note_use(*window, site.device);
    if (needs_values(use.mode) && !storage.is_valid(use.bytes, use.space)) return false;
    use.address = window->address_of(use.bytes.first);
    storage.unbooked_uses.push_back(use);
    order_kernel(use, site);
    return true;
}

bool Memory::serve(Use& use, const Site& site, Lock& lock) {
    use.address = nullptr;
    if (use.bytes.empty()) return true;
    if (!bring_to_host(use, site, lock)) return false;
    use.space == host_space ? serve_from_host(use) : serve_from_device(use, site);
    order_kernel(use, site);
    return true;
}

// Data travels between two accelerators through the host.
bool Memory::bring_to_host(const Use& use, const Site& site, Lock& lock) {
    Storage& storage = *use.storage;
    const bool is_coherent = storage.placement == Placement::managed || storage.placement == Placement::system;
    if (use.space == host_space && site.device != cpu_device && !is_coherent) pin(storage, site.device, lock);
    bool is_ready = true;
    for (const auto& [bytes, sources] : missing_runs(use)) {
        if (sources.empty()) continue;
        const DeviceId holder = sources.contains(host_space) ? host_space : *sources.begin();
        // All may have changed while it was unlocked.
        if ((holder != host_space && pin(storage, holder, lock)) ||
            (use.space != host_space && pin(storage, use.space, lock)))
            return bring_to_host(use, site, lock);
        if (holder != host_space)
            is_ready &=
                download(storage, bytes, stream_of(holder, Accelerator::download_stream), site.account).has_value();
        if (use.space != host_space) is_ready &= storage.can_copy(bytes, false, site.device);
    }
    return is_ready && storage.can_order(use.touch(), site.device);
}

void Memory::serve_from_host(Use& use) {
    Storage& storage = *use.storage;
    std::byte* host = host_pages(storage);
    for (const MissingRun& unwritten : missing_runs(use)) {
        if (!storage.host.fresh()) std::memset(host + unwritten.bytes.first, 0, unwritten.bytes.size());
        storage.add_holder(unwritten.bytes, host_space);
    }
    // Scattered writes to a new buffer would otherwise leave runs for every later read to walk through.
    std::size_t runs = 0;
    storage.copies.visit(needs_values(use.mode) ? use.bytes : Range{}, [&](Range, Copies) { ++runs; });
    if (runs > most_unmerged_runs) storage.copies.update(use.bytes, [](Range, Copies& run) { run.is_written = true; });
    // An eviction must not bring the old values back meanwhile.
    if (!needs_values(use.mode)) book_write(use);
    use.address = host + use.bytes.first;
}

void Memory::serve_from_device(Use& use, const Site& site) {
    Storage& storage = *use.storage;
    const Window* window = storage.window_for(use.space, use.bytes);
    if (window == nullptr) throw LostData{devices_[use.space]->loss};
    Stream& stream = *site.upload_stream;
    for (const MissingRun& run : missing_runs(use)) {
        const Range bytes = run.bytes;
        if (run.sources.empty()) {
            std::byte* target = window->address_of(bytes.first);
            storage.issue(stream, {{use.space, bytes, true}}, [&] { return stream.fill(target, {}, bytes.size()); });
        } else {
            copy(storage, bytes, *window, Direction::to_device, stream);
            site.account.charge(use.space, Direction::to_device, bytes.size());
        }
        storage.add_holder(bytes, use.space);
    }
    use.address = window->address_of(use.bytes.first);
}

void Memory::commit(std::span<Use> uses, Fence fence) {
    std::exception_ptr failure;
    for (Use& use : uses) {
        const Lock locked{use.storage->lock};
        take_off_unbooked(use);
        if (use.bytes.empty()) continue;
        try {
            bring_up_to_date(*use.storage);
            if (fence.stream != nullptr) use.storage->activities.note(use.touch(), fence);
            clear_failures(use);
            book_write(use);
        } catch (...) {
            failure = std::current_exception();
        }
    }
    if (failure) std::rethrow_exception(failure);
}

bool Memory::take_on_host(Use& use, TrafficAccount& account) {
    allocator_.age(cpu_device);
    Lock locked = lock(*use.storage);
    if (!serve(use, host_site(account), locked)) return false;
    clear_failures(use);
    book_write(use);
    return true;
}

void Memory::shrink(Use& use, Range bytes) {
    const Lock locked{use.storage->lock};
    use.bytes = use.bytes.intersection(bytes);
}

void Memory::book_write(const Use& use) {
    if (use.mode == AccessMode::read || use.bytes.empty()) return;
    if (!use.storage->windows.empty()) poison_stale_copies(use);
    use.storage->copies.assign(use.bytes, {{use.space}, true});
}

// A copy that Tandem forgets to refresh then gives a wrong result, not one that merely looks plausible.
void Memory::poison_stale_copies(const Use& use) {
    Storage& storage = *use.storage;
    storage.copies.visit(use.bytes, [&](Range run, Copies copies) {
        for (const DeviceId device : copies.holders.without(host_space).without(use.space)) {
            if (!devices_[device]->is_emulated) continue;
            Stream& stream = stream_of(device, Accelerator::upload_stream);
            storage.visit_windows(device, run, [&](Range piece, const Window& window) {
                if (storage.meets_unbooked({device, piece, true})) return;
                storage.issue(stream, {{device, piece, true}},
                              [&] { return stream.fill(window.address_of(piece.first), poison, piece.size()); });
            });
        }
    });
}

Fence Memory::write_back(const Use& use, Range bytes, Stream& stream, TrafficAccount& account) {
    bytes = bytes.intersection(use.bytes);
    if (use.space == host_space || bytes.empty()) return {};
    Lock locked = lock(*use.storage);
    pin(*use.storage, use.space, locked);
    return download(*use.storage, bytes, stream, account).value_or(Fence{});
}

void Memory::prefetch(Storage& storage, Range bytes, const Site& site) {
    Use use{&storage, bytes, AccessMode::read, false, site.device};
    const auto is_worth_it = [&] {
        return home_of(storage, site.device) == site.device && storage.missing_bytes(bytes, site.device) > 0 &&
               storage.missing_bytes(bytes, host_space) == 0;
    };
    if (const Lock locked = lock(storage); !is_worth_it()) return;
    if (reserve_window(storage, bytes, site, false) != Room::made) return;
    if (Lock locked = lock(storage); is_worth_it()) serve(use, site, locked);
}

bool Memory::restore(Storage& storage, TrafficAccount& account) {
    Lock locked = lock(storage);
    return restore_in(host_space, storage, host_site(account), locked);
}

bool Memory::restore(Storage& storage, const Site& site) {
    Lock locked = lock(storage);
    return storage.known_losses.contains(site.device) || restore_in(site.device, storage, site, locked);
}

bool Memory::restore_in(Space space, Storage& storage, const Site& site, Lock& lock) {
    std::vector<Range> lacking;
    storage.failures.visit_sound({0, storage.bytes}, [&](Range sound) {
        storage.copies.visit(sound, [&](Range run, Copies copies) {
            if (!copies.sources().empty() && !copies.holders.contains(space) &&
                !storage.meets_unbooked({space, run, true}))
                lacking.push_back(run);
        });
    });
    bool is_there = true;
    for (const Range run : lacking) {
        Use use{&storage, run, AccessMode::read, false, space};
        is_there &= serve(use, site, lock);
    }
    return is_there && storage.can_order({space, {0, storage.bytes}, true}, cpu_device);
}

}  // namespace tandem::detail
