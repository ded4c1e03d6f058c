// How a dispatch takes its followers along, tile by tile. Tiling says which they are.

#include <tandem/engine/checks.hpp>
#include <tandem/engine/dispatch.hpp>
#include <tandem/engine/tiling.hpp>

namespace tandem::detail {

/// For a dispatch that has its plan, and has given out nothing.
void Dispatch::gather_followers() {
    const std::optional<std::size_t> slot = plan.split.sole_slot();
    if (!slot || plan.subject.kernel == nullptr || plan.is_governed || plan.choice.price_seconds ||
        services_.is_checked)
        return;
    const DeviceId device = plan.split.candidate(*slot).device;
    if (needs_check(*this, device)) return;
    const Tiling tiling{*this, services_.devices[device].info(), plan.split.candidate(*slot)};
    followers_.reserve(tiling.followers().size());
    double seconds = plan.split.planned_seconds();
    for (const auto& [kernel, skew] : tiling.followers()) {
        // Nobody hears of the leader's end before the row's, and no other device can help.
        const double most_seconds = device == cpu_device ? tuning::patience * tuning::chunk_seconds - seconds : never;
        Dispatch& follower = pool_.take();
        if (!follower.try_follow(*kernel, device, most_seconds)) {
            pool_.give_back(follower);
            break;
        }
        if (kernel->has_failed()) {
            follower.perform();
            break;
        }
        followers_.push_back({&follower, skew});
        seconds += follower.plan.split.planned_seconds();
    }
    if (followers_.empty()) return;
    plan.split.settle();
    if (device != cpu_device) plan.split.pass_all(tiling.tile_share());
    cpu_run_.tile_share = tiling.tile_share();
}

/// False if it stays idle. Otherwise it is chained, and unless it has failed, its runs are up to its leader.
bool Dispatch::try_follow(Task& kernel, DeviceId device, double most_seconds) noexcept {
    try {
        open(kernel);
    } catch (const std::bad_alloc&) {
        return false;
    }
    if (!plans_for(device) || needs_check(*this, device) || plan.split.planned_seconds() > most_seconds) return false;
    plan.split.settle();
    // Its times would be of tiles that its split does not know.
    if (device != cpu_device)
        plan.give_all(geometry.slices(), Candidate{plan.split.candidate(plan.split.sole_slot().value_or(0))}, "",
                      plan.advantage_seconds);
    plan.choice.reason = "it follows another kernel, tile by tile";
    begin_chained();
    return true;
}

void Dispatch::open_later_runs(Run& run) {
    run.takes_turns = true;
    if (run.device != cpu_device) run.let_data_pass();
    for (const auto& [follower, skew] : followers_) {
        if (follower->task->has_failed()) break;  // It was cancelled, and those behind it will be skipped.
        if (plan.split.all_given()) follower->unlaunched.store(0, std::memory_order_relaxed);
        const std::size_t slot = follower->plan.split.sole_slot().value_or(0);
        const Range tile = run.device == cpu_device ? follower->plan.split.next(slot, 0, nullptr)
                                                    : Tiling::skewed(run.slices, skew, geometry.slices());
        Run* const later = follower->open_run(slot, tile);
        if (later == nullptr) continue;
        if (run.passes) later->let_data_pass();
        run.take_along(*later);
    }
}

void Dispatch::close_later_runs(Run& run) noexcept {
    const Task* before = task;
    for (Run* later : run.later) {
        auto& follower = static_cast<Dispatch&>(*later->work);
        try {
            if (later->job.failure()) std::rethrow_exception(later->job.take_failure());
            if (!before->has_failed()) verify_checks(*later);
        } catch (...) {
            fail_for_exception(*follower.task);
        }
        if (before->has_failed()) follower.task->skip(before->failure);
        before = follower.task;
        later->end_time = run.end_time;
        if (run.device == cpu_device) later->timing.start = run.timing.start;
        follower.close_run(*later);
    }
}

/// Each goes on by itself, and finishes when its predecessors have.
void Dispatch::dismiss_followers() noexcept {
    const Task* before = task;
    for (const Follower& next : followers_) {
        Dispatch& follower = *next.dispatch;
        if (before->has_failed()) follower.task->skip(before->failure);
        before = follower.task;
        follower.phase_ = Phase::ending;
        follower.schedule();
    }
    followers_.clear();
}

}  // namespace tandem::detail
