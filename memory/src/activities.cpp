#include <tandem/memory/activities.hpp>

#include <algorithm>
#include <ranges>

namespace tandem::detail {
namespace {

/// Beyond this many, an entry grows to cover the next like it. That can only make others wait a little longer.
constexpr std::size_t most_exact_entries = 32;

}  // namespace

void Activities::reserve(std::size_t touches) {
    if (entries_.size() + touches <= entries_.capacity()) return;
    std::erase_if(entries_, [](const Entry& entry) { return entry.fence.reached(); });
    entries_.reserve(2 * (entries_.size() + touches));
}

void Activities::note(const Touch& touch, Fence fence) {
    // A stream runs in order, so its newest fence stands for the earlier ones: a chain of kernels keeps one entry.
    const auto try_renew = [&](bool may_grow) {
        for (Entry& entry : entries_ | std::views::reverse) {
            const Touch grown{touch.space, may_grow ? entry.touch.bytes.hull(touch.bytes) : touch.bytes, touch.writes};
            if (entry.fence.stream != fence.stream || entry.touch.space != touch.space ||
                entry.touch.writes != touch.writes || !(may_grow || entry.touch.bytes == touch.bytes))
                continue;
            entry = {grown, fence};
            return true;
        }
        return false;
    };
    if (try_renew(false)) return;
    std::erase_if(entries_, [](const Entry& entry) { return entry.fence.reached(); });
    if (entries_.size() < most_exact_entries || !try_renew(true)) entries_.push_back({touch, fence});
}

bool Activities::can_order(const Touch& touch, DeviceId device) const {
    return std::ranges::none_of(entries_, [&](const Entry& entry) {
        return entry.touch.conflicts_with(touch) && !entry.fence.reached() && device_of(entry.fence) != device;
    });
}

void Activities::order(const Touch& touch, Stream& stream) const {
    for (const Entry& entry : entries_) {
        if (entry.touch.conflicts_with(touch) && device_of(entry.fence) == stream.device().id())
            stream.wait(entry.fence);
    }
}

std::vector<Fence> Activities::users_of(Space space, Range bytes) const {
    std::vector<Fence> fences;
    for (const Entry& entry : entries_) {
        if (entry.touch.conflicts_with({space, bytes, true}) && !is_over(entry.fence)) fences.push_back(entry.fence);
    }
    return fences;
}

bool Activities::waits_for(DeviceId device) const {
    return std::ranges::any_of(
        entries_, [&](const Entry& entry) { return device_of(entry.fence) == device && !entry.fence.reached(); });
}

bool Activities::are_all_in(const Stream& stream) const {
    return std::ranges::all_of(
        entries_, [&](const Entry& entry) { return entry.fence.stream == &stream || entry.fence.reached(); });
}

bool Activities::is_idle() const {
    return std::ranges::all_of(entries_, [](const Entry& entry) { return entry.fence.reached(); });
}

}  // namespace tandem::detail
