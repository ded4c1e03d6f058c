#include <tandem/memory/storage.hpp>

#include <algorithm>
#include <new>

namespace tandem::detail {

SharedFailure Failures::in(Range bytes) const {
    if (is_empty() || bytes.empty()) return nullptr;
    SharedFailure found = of_all_;
    by_bytes_.visit(bytes, [&](Range, const SharedFailure& failure) {
        if (!found) found = failure;
    });
    return found;
}

void Failures::mark(Range bytes, const SharedFailure& failure) noexcept {
    try {
        by_bytes_.assign(bytes, failure);
    } catch (const std::bad_alloc&) {
        of_all_ = failure;
    }
}

void Failures::clear(Range bytes, Index buffer_bytes) {
    if (is_empty()) return;
    if (bytes.contains({0, buffer_bytes})) return static_cast<void>(*this = {});
    if (of_all_) by_bytes_.assign({0, buffer_bytes}, of_all_);
    of_all_ = nullptr;
    by_bytes_.assign(bytes, nullptr);
}

void Storage::offer_plain_pages(AccessMode mode) {
    if (!windows.empty() || !failures.is_empty() || !staged_downloads.empty() || !activities.is_idle()) return;
    // Only the first run is looked at, so a buffer in many runs costs no more than any other.
    bool is_one_run = false;
    bool is_written = false;
    copies.rephrase({0, 1}, [&](Range run, Copies of_run) {
        is_one_run = run.last >= bytes && of_run.holders == DeviceSet{host_space};
        is_written = of_run.is_written;
    });
    if (!is_one_run) return;
    // Release: a thread that finds the pages sees what was written there before.
    readable.store(host.data(), std::memory_order_release);
    if (is_written && mode != AccessMode::read) writable.store(host.data(), std::memory_order_release);
}

Index Storage::missing_bytes(Range range, Space space) const {
    Index missing = 0;
    copies.visit(range, [&](Range run, Copies of_run) {
        if (!of_run.sources().empty() && !of_run.holders.contains(space)) missing += run.size();
    });
    return missing;
}

bool Storage::is_valid(Range range, Space space) const {
    bool holds_all = true;
    copies.visit(range, [&](Range, Copies run) { holds_all &= run.holders.contains(space); });
    return holds_all;
}

bool Storage::meets_unbooked(const Touch& touch) const {
    return std::ranges::any_of(unbooked_uses, [&](const Use& use) { return use.touch().conflicts_with(touch); });
}

bool Storage::can_order(const Touch& touch, DeviceId device) const {
    const auto is_in_the_way = [&](const StagedDownload& download) {
        return touch.conflicts_with({host_space, download.bytes, true});
    };
    return activities.can_order(touch, device) && std::ranges::none_of(staged_downloads, is_in_the_way);
}

bool Storage::can_copy(Range range, bool writes, DeviceId device) const {
    // It is the CPU that touches the pages of a staged storage.
    const Touch touch{host_space, range, writes};
    return !meets_unbooked(touch) && !(writes && meets_unbooked({device, range, false})) &&
           can_order(touch, is_staged ? cpu_device : device);
}

void Storage::add_holder(Range range, Space space) {
    copies.update(range, [&](Range, Copies& run) { run.holders.insert(space); });
}

void Storage::remove_holder(Range range, Space space) {
    copies.update(range, [&](Range, Copies& run) { run.holders = run.holders.without(space); });
}

Window* Storage::window_for(DeviceId device, Range range) {
    const auto found = windows.upper_bound({device, range.first});
    const bool fits = found != windows.end() && found->first.first == device && found->second.bytes.contains(range);
    return fits ? &found->second : nullptr;
}

}  // namespace tandem::detail
