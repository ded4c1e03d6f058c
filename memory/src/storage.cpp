#include <tandem/memory/storage.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

bool conflict(const Touch& one, const Touch& other) {
    return one.space == other.space && (one.writes || other.writes) && one.bytes.overlaps(other.bytes);
}

}  // namespace

void CpuUses::add(Use& use) {
    use.place = uses_.size();
    uses_.push_back(&use);
}

void CpuUses::remove(const Use& use) {
    uses_[use.place] = uses_.back();
    uses_.back()->place = use.place;
    uses_.pop_back();
}

bool CpuUses::conflict_with(Range bytes, bool writes) const {
    return std::ranges::any_of(uses_, [&](const Use* use) {
        return conflict({host_space, use->bytes, use->mode != AccessMode::read}, {host_space, bytes, writes});
    });
}

void Activities::note(const Touch& touch, Fence fence) {
    // A stream runs in order, so its newest fence stands for the earlier ones: a chain of kernels keeps one entry.
    for (Entry& entry : entries_) {
        if (entry.fence.stream != fence.stream || entry.touch != touch) continue;
        entry.fence = fence;
        return;
    }
    std::erase_if(entries_, [](const Entry& entry) { return is_over(entry.fence); });
    entries_.push_back({touch, fence});
}

bool Activities::can_order(const Touch& touch, DeviceId device) const {
    return std::ranges::none_of(entries_, [&](const Entry& entry) {
        return conflict(entry.touch, touch) && !is_over(entry.fence) && entry.fence.stream->device().id() != device;
    });
}

void Activities::order(const Touch& touch, Stream& stream) const {
    for (const Entry& entry : entries_) {
        if (entry.fence.stream != &stream && conflict(entry.touch, touch) && !is_over(entry.fence))
            stream.wait(entry.fence);
    }
}

std::vector<Fence> Activities::users_of(Space space, Range bytes) const {
    std::vector<Fence> fences;
    for (const Entry& entry : entries_) {
        if (conflict(entry.touch, {space, bytes, true}) && !is_over(entry.fence)) fences.push_back(entry.fence);
    }
    return fences;
}

SharedFailure first_failure(const RangeMap<SharedFailure>& failures, Range range) {
    SharedFailure found;
    failures.visit(range, [&](Range, const SharedFailure& failure) {
        if (!found) found = failure;
    });
    return found;
}

Index Storage::missing_bytes(Range range, Space space) const {
    Index missing = 0;
    copies.visit(range, [&](Range run, Copies of_run) {
        if (!of_run.sources().empty() && !of_run.holders.contains(space)) missing += run.size();
    });
    return missing;
}

bool Storage::can_copy(Range range, bool writes, DeviceId device) const {
    // It is the CPU that touches the pages of a staged storage.
    return !cpu_uses.conflict_with(range, writes) &&
           activities.can_order({host_space, range, writes}, is_staged ? cpu_device : device);
}

void Storage::add_holder(Range range, Space space) {
    copies.update(range, [&](Range, Copies& run) { run.holders.insert(space); });
}

void Storage::remove_holder(Range range, Space space) {
    copies.update(range, [&](Range, Copies& run) { run.holders = run.holders.without(space); });
}

Window* Storage::window_for(DeviceId device, Range range) {
    for (Window& window : windows) {
        if (window.device == device && window.bytes.contains(range)) return &window;
    }
    return nullptr;
}

}  // namespace tandem::detail
