#include <tandem/memory/activities.hpp>

#include <algorithm>
#include <ranges>

namespace tandem::detail {
namespace {

/// Beyond this many, an entry grows to cover the next like it. That can only make others wait a little longer.
constexpr std::size_t most_exact_entries = 1024;

}  // namespace

void Activities::reserve(std::size_t touches) {
    if (entries_.size() + touches <= entries_.capacity()) return;
    std::erase_if(entries_, [](const Entry& entry) { return entry.fence.reached(); });
    entries_.reserve(2 * (entries_.size() + touches));
}

void Activities::note(const Touch& touch, Fence fence) {
    // A stream runs in order, so its newest fence stands for the earlier ones: a chain of kernels keeps one entry.
    const auto is_alike = [&](const Entry& entry) {
        return entry.fence.stream == fence.stream && entry.touch.space == touch.space &&
               entry.touch.writes == touch.writes;
    };
    auto newest_first = entries_ | std::views::reverse;
    auto found = std::ranges::find_if(
        newest_first, [&](const Entry& entry) { return is_alike(entry) && entry.touch.box == touch.box; });
    if (found == entries_.rend()) {
        std::erase_if(entries_, [](const Entry& entry) { return entry.fence.reached(); });
        found = entries_.size() < most_exact_entries ? entries_.rend() : std::ranges::find_if(newest_first, is_alike);
        if (found == entries_.rend()) return entries_.push_back({touch, fence});
    }
    *found = {{touch.space, found->touch.box.hull(touch.box), touch.writes}, fence};
}

bool Activities::can_order(const Touch& touch, DeviceId device) const {
    return std::ranges::none_of(entries_, [&](const Entry& entry) {
        return entry.touch.conflicts_with(touch) && !entry.fence.reached() &&
               (device_of(entry.fence) != device || entry.fence.stream->is_staging());
    });
}

void Activities::order(const Touch& touch, Stream& stream) const {
    for (const Entry& entry : entries_) {
        if (entry.touch.conflicts_with(touch) && device_of(entry.fence) == stream.device().id())
            stream.wait(entry.fence);
    }
}

std::vector<Fence> Activities::users_of(Space space, const Box& box) const {
    std::vector<Fence> fences;
    for (const Entry& entry : entries_) {
        if (entry.touch.conflicts_with({space, box, true}) && !is_over(entry.fence)) fences.push_back(entry.fence);
    }
    return fences;
}

Fence Activities::last_before(const Touch& touch, Stream& stream) const {
    Fence last{&stream, 0};
    for (const Entry& entry : entries_) {
        if (entry.fence.stream == &stream && entry.touch.conflicts_with(touch))
            last.ticket = std::max(last.ticket, entry.fence.ticket);
    }
    return last;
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
