#include <tandem/memory/storage.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

bool conflict(const Touch& one, const Touch& other) {
    return one.space == other.space && (one.writes || other.writes) && one.bytes.overlaps(other.bytes);
}

}  // namespace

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
    holders.visit(range, [&](Range run, DeviceSet spaces) {
        if (!spaces.empty() && !spaces.contains(space)) missing += run.size();
    });
    return missing;
}

void Storage::add_holder(Range range, Space space) {
    holders.update(range, [&](Range, DeviceSet& spaces) { spaces.insert(space); });
}

void Storage::remove_holder(Range range, Space space) {
    holders.update(range, [&](Range, DeviceSet& spaces) { spaces = spaces.without(space); });
}

Window* Storage::window_for(DeviceId device, Range range) {
    for (Window& window : windows) {
        if (window.device == device && window.bytes.contains(range)) return &window;
    }
    return nullptr;
}

}  // namespace tandem::detail
