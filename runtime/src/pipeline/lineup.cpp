#include "pipeline/lineup.hpp"

#include <tandem/queues/error.hpp>
#include <tandem/runtime/runtime.hpp>

#include <algorithm>
#include <iterator>
#include <limits>

namespace tandem::detail {
namespace {

/// One item for each thread to work on, one to go on with behind a slow item, and two for the accelerators.
std::size_t default_in_flight(const Runtime& runtime) {
    std::size_t threads = std::thread::hardware_concurrency();
    for (const DeviceInfo& device : runtime.started_devices()) {
        if (device.id == cpu_device) threads = device.compute_units;
    }
    return 2 * threads + 2;
}

bool is_running(const Lineup::Entry& entry) {
    return entry.runner != std::thread::id{};
}

bool is_at_rest(const Lineup::Entry& entry) {
    return !is_running(entry) && !entry.unsettled_queue;
}

}  // namespace

Lineup::Lineup(const PipelinePlan& plan)
    : exit_stage_(plan.stages.size() - (plan.has_sink ? 1 : 0)),
      max_in_flight_(plan.options.max_in_flight),
      max_waiting_(plan.options.max_waiting) {
    if (plan.options.max_in_flight < 0) throw UsageError("a pipeline's max_in_flight must not be negative");
    if (plan.options.max_waiting < 1) throw UsageError("a pipeline's max_waiting must be at least 1");
    if (max_in_flight_ == 0) max_in_flight_ = default_in_flight(*plan.runtime);
    for (const auto& stage : plan.stages) {
        if (stage->kind().most_calls < 1) throw UsageError("a parallel stage's most_calls must be at least 1");
        stages_.push_back({stage->kind().is_serial, stage->kind().most_calls});
    }
}

bool Lineup::is_being_run_by(std::thread::id thread) const {
    return std::ranges::find(entries_, thread, &Entry::runner) != entries_.end();
}

Lineup::Runnable Lineup::runnable() {
    Runnable found;
    // A serial stage is open to an item once all older ones are past it.
    std::size_t hindmost_stage = std::numeric_limits<std::size_t>::max();
    for (Stage& stage : stages_) stage.promised_calls = 0;
    const auto may_step = [&](const Entry& entry) {
        if (is_running(entry) || entry.is_on_devices) return false;
        if (entry.unsettled_queue) return true;
        if (entry.next_stage == stages_.size()) return false;
        Stage& stage = stages_[entry.next_stage];
        return stage.is_serial ? hindmost_stage > entry.next_stage : stage.promised_calls++ < stage.free_calls;
    };
    auto entry = entries_.begin();
    for (std::size_t place = 0; place < std::min(max_in_flight_, entries_.size()); ++place, ++entry) {
        if (may_step(*entry) && found.count++ == 0) found.oldest = entry;
        hindmost_stage = std::min(hindmost_stage, entry->next_stage);
    }
    return found;
}

std::optional<Event> Lineup::work_of_oldest() const {
    if (is_empty() || is_running(entries_.front()) || !entries_.front().is_on_devices) return std::nullopt;
    return entries_.front().devices_done;
}

bool Lineup::has_output() const {
    return !is_empty() && is_at_rest(entries_.front()) && entries_.front().next_stage == stages_.size();
}

void Lineup::take_output(Entries& gone) {
    remove(entries_.begin(), counts_.delivered, gone);
}

void Lineup::add(AnyValue value) {
    entries_.push_back({.parcel = {counts_.pushed, std::move(value)}});
    ++counts_.pushed;
}

void Lineup::drop_oldest_waiting(Entries& gone) {
    remove(std::next(entries_.begin(), static_cast<std::ptrdiff_t>(max_in_flight_)), counts_.dropped, gone);
}

void Lineup::cancel(Entries& gone) {
    is_cancelled_ = true;
    for (auto next = entries_.begin(); next != entries_.end();) {
        const auto entry = next++;
        if (is_at_rest(*entry)) remove(entry, counts_.dropped, gone);
    }
}

bool Lineup::begin_step(Entry& entry) {
    entry.runner = std::this_thread::get_id();
    if (!entry.unsettled_queue) --stages_[entry.next_stage].free_calls;
    return !entry.unsettled_queue;
}

void Lineup::end_step(Entries::iterator entry, bool called_stage, Entries& gone) {
    entry->runner = {};
    if (called_stage) ++stages_[entry->next_stage++].free_calls;
    if (entry->parcel.error) entry->next_stage = std::max(entry->next_stage, exit_stage_);
    if (entry->unsettled_queue) return;

    if (entry->next_stage > exit_stage_) {
        remove(entry, counts_.delivered, gone);
    } else if (!entry->parcel.value && !entry->parcel.error) {
        remove(entry, counts_.filtered, gone);
    } else if (is_cancelled_) {
        remove(entry, counts_.dropped, gone);
    }
}

void Lineup::remove(Entries::iterator entry, Index& count, Entries& gone) {
    gone.splice(gone.end(), entries_, entry);
    ++count;
}

}  // namespace tandem::detail
