#include <tandem/engine/engine.hpp>
#include <tandem/queues/error.hpp>
#include <tandem/runtime/runtime.hpp>
#include <tandem/runtime/stage_cut.hpp>
#include <tandem/scheduler/cut_search.hpp>

#include <cmath>
#include <mutex>
#include <utility>

namespace tandem {
namespace {

using detail::CutSearch;
using detail::now_seconds;
using detail::TrialBudget;

std::optional<int> as_optional(int cut) {
    return cut == CutSearch::no_cut ? std::nullopt : std::optional{cut};
}

/// A search on the real clock, for many threads. The clock is read under the lock, so it never seems to go back.
class TimedSearch {
public:
    TimedSearch(std::shared_ptr<detail::Engine> engine, int stage_count)
        : engine_(std::move(engine)), search_(stage_count) {}

    CutSearch::Run begin(double work) {
        double budget_seconds = 0;
        engine_->planner.with_trials(
            [&](const TrialBudget& budget) { budget_seconds = budget.left_seconds(now_seconds()); });
        const std::lock_guard lock{mutex_};
        return search_.begin(work, now_seconds() - start_time_, budget_seconds);
    }

    void end(const CutSearch::Run& run, bool succeeded) {
        const std::lock_guard lock{mutex_};
        if (!succeeded) return search_.fail(run, now_seconds() - start_time_);
        const double lost_seconds = search_.end(run, now_seconds() - start_time_);
        engine_->planner.with_trials([&](TrialBudget& budget) { budget.charge(lost_seconds); });
    }

    int best() const {
        const std::lock_guard lock{mutex_};
        return search_.best();
    }

private:
    const std::shared_ptr<detail::Engine> engine_;
    const double start_time_ = now_seconds();
    mutable std::mutex mutex_;
    CutSearch search_;
};

}  // namespace

class CutRun::Stopwatch {
public:
    Stopwatch(std::shared_ptr<TimedSearch> search, double work)
        : search_(std::move(search)), run_(search_->begin(work)) {}
    ~Stopwatch() { search_->end(run_, succeeded_); }
    Stopwatch(const Stopwatch&) = delete;
    Stopwatch& operator=(const Stopwatch&) = delete;

    int cut() const { return run_.cut; }
    void note_success() { succeeded_ = true; }

private:
    std::shared_ptr<TimedSearch> search_;
    CutSearch::Run run_;
    bool succeeded_ = false;
};

CutRun::CutRun() = default;
CutRun::~CutRun() = default;
CutRun::CutRun(CutRun&& other) noexcept = default;
CutRun& CutRun::operator=(CutRun&& other) noexcept = default;

void CutRun::finish() {
    if (stopwatch_) stopwatch_->note_success();
    stopwatch_.reset();
}

class StageCut::State {
public:
    State(Runtime& runtime, int stage_count) : runtime_(runtime.borrow()), stage_count_(stage_count) {}

    /// The search for the devices that there are now. Null if there is nothing to cut between.
    std::shared_ptr<TimedSearch> search() {
        if (detail::weighs_power(runtime_.objective())) return nullptr;  // The search knows only time.
        DeviceSet devices;
        for (const DeviceInfo& device : runtime_.started_devices()) devices.insert(device.id);

        const std::lock_guard lock{mutex_};
        if (std::exchange(devices_, devices) != devices) {
            const bool has_both_sides = devices.contains(cpu_device) && !devices.without(cpu_device).empty();
            search_ = has_both_sides ? std::make_shared<TimedSearch>(runtime_.engine(), stage_count_) : nullptr;
        }
        return search_;
    }

private:
    Runtime runtime_;
    const int stage_count_;
    std::mutex mutex_;
    DeviceSet devices_;
    std::shared_ptr<TimedSearch> search_;
};

StageCut::StageCut(Runtime& runtime, int stage_count) : state_(std::make_unique<State>(runtime, stage_count)) {
    if (stage_count < 1) throw UsageError("a cascade needs at least one stage");
}

StageCut::~StageCut() = default;

CutRun StageCut::begin(double work) {
    if (!(work > 0 && std::isfinite(work))) throw UsageError("the work of a cascade's run must be a number above 0");
    CutRun run;
    if (std::shared_ptr<TimedSearch> search = state_->search()) {
        run.stopwatch_ = std::make_unique<CutRun::Stopwatch>(std::move(search), work);
        run.cut_ = as_optional(run.stopwatch_->cut());
    }
    return run;
}

std::optional<int> StageCut::best() const {
    const std::shared_ptr<TimedSearch> search = state_->search();
    return search ? as_optional(search->best()) : std::nullopt;
}

}  // namespace tandem
