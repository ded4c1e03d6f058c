#include <tandem/memory/storage.hpp>

#include <algorithm>

namespace tandem::detail {

SharedFailure Failures::in(const Region& region) const {
    if (is_empty() || region.empty()) return nullptr;
    SharedFailure found = of_all_;
    by_place_.visit(region, [&](const Box&, const SharedFailure& failure) {
        if (!found) found = failure;
    });
    return found;
}

void Failures::mark(const Region& region, const SharedFailure& failure) noexcept {
    try {
        by_place_.assign(region, failure);
    } catch (const std::bad_alloc&) {
        of_all_ = failure;
    }
}

void Failures::clear(const Region& region, const Region& all) {
    if (is_empty()) return;
    if (region == all) by_place_.clear();
    if (region != all && of_all_) by_place_.assign(all, of_all_);
    of_all_ = nullptr;
    if (region != all) by_place_.assign(region, nullptr);
}

void Storage::offer_plain_pages(AccessMode mode) {
    if (!windows.empty() || !failures.is_empty() || !activities.is_idle()) return;
    const Copies* const of_all = copies.sole(layout.shape.box());
    if (of_all == nullptr || of_all->holders != DeviceSet{host_space}) return;
    // Release: a thread that finds the pages sees what was written there before.
    readable.store(host.data(), std::memory_order_release);
    if (of_all->is_written && mode != AccessMode::read) writable.store(host.data(), std::memory_order_release);
}

Index Storage::missing_bytes(const Region& region, Space space) const {
    Index missing = 0;
    copies.visit(region, [&](const Box& box, Copies of_box) {
        if (!of_box.sources().empty() && !of_box.holders.contains(space)) missing += box.size();
    });
    return missing * element_bytes;
}

bool Storage::is_valid(const Region& region, Space space) const {
    bool holds_all = true;
    copies.visit(region, [&](const Box&, Copies of_box) { holds_all &= of_box.holders.contains(space); });
    return holds_all;
}

bool Storage::meets_unbooked(const Touch& touch) const {
    bool meets = false;
    for (const Use& use : unbooked_uses)
        use.visit_touches([&](const Touch& other) { meets |= other.conflicts_with(touch); });
    return meets;
}

bool Storage::can_order(const Touch& touch, DeviceId device) const {
    return activities.can_order(touch, device);
}

bool Storage::can_order(const Use& use, DeviceId device) const {
    bool can = true;
    use.visit_touches([&](const Touch& touch) { can = can && can_order(touch, device); });
    return can;
}

bool Storage::can_copy(const Box& box, bool writes, DeviceId device) const {
    const Touch touch{host_space, box, writes};
    return !meets_unbooked(touch) && !(writes && meets_unbooked({device, box, false})) && can_order(touch, device);
}

void Storage::add_holder(const Region& region, Space space) {
    copies.update(region, [&](const Box&, Copies& of_box) { of_box.holders.insert(space); });
}

void Storage::remove_holder(const Region& region, Space space) {
    copies.update(region, [&](const Box&, Copies& of_box) { of_box.holders = of_box.holders.without(space); });
}

void Storage::fill(const Box& box, const Window& window, std::byte value, Stream& stream) {
    layout.visit_rows(box, [&](Rows rows) {
        issue(stream, {{stream.device().id(), box, true}},
              [&] { return stream.fill(window.address_of(rows.first, element_bytes), value, bytes_of(rows)); });
    });
}

Window* Storage::window_for(DeviceId device, Range range) {
    const auto found = windows.upper_bound({device, range.first});
    const bool fits = found != windows.end() && found->first.first == device && found->second.offsets.contains(range);
    return fits ? &found->second : nullptr;
}

}  // namespace tandem::detail
