#include <tandem/engine/lookout.hpp>

namespace tandem::detail {
namespace {

/// What the cost model counts a whole task as, or 0 if its grid is not known until it starts.
double amount_of(const Task& task) {
    const KernelOptions& options = options_of(task);
    return options.grid_from_list
               ? 0
               : static_cast<double>(KernelSpec::of(task).geometry().grid.size()) * options.work_per_item;
}

}  // namespace

/// `find_known` is called under the lock. It returns the work that is sure to come, or nothing if it is no time to
/// judge.
template <class Function>
void Lookout::judge(Function find_known) noexcept try {
    if (!starter_.is_undecided()) return;
    std::unique_lock lock{lock_};
    const std::optional<Prospect> known = find_known();
    if (!known) return;
    const Prospect ahead = *known + to_be_submitted_;
    lock.unlock();
    if (pays_for_gpu(ahead)) starter_.begin(ahead);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): without memory or a thread, the CPU goes on alone.
}

void Lookout::count(const Task& task, int change) {
    unfinished_kernels_ += change;
    Kind& kind = kinds_[task.code()];
    const double amount = change * amount_of(task);
    kind.unfinished_amount += amount;
    unfinished_ = unfinished_ + kind.per_amount * amount;
}

void Lookout::note_submitted(const Task& task) noexcept {
    judge([&] {
        if (unfinished_kernels_ == 0) ++round_;
        count(task, 1);
        return unfinished_;
    });
}

void Lookout::note_finished(const Task& task) noexcept {
    judge([&] {
        count(task, -1);
        return unfinished_kernels_ > 0 ? std::optional{unfinished_} : std::nullopt;
    });
}

/// Sets what is expected of the other kernels of its kind.
void Lookout::expect(const Work& work, Kind& kind, double seconds) {
    const double amount = work.plan.subject.work;
    const Foresight& foresight = *work.plan.foresight;
    const Prospect each = foresight.prospect(kind.seconds_per_amount.value() ? kind.seconds_per_amount.hope(0) * amount
                                                                             : foresight.when_warm(seconds)) *
                          (1 / amount);
    unfinished_ = unfinished_ + (each + kind.per_amount * -1) * kind.unfinished_amount;
    kind.per_amount = each;
}

void Lookout::note_progress(const Work& work, double seconds, double share) noexcept {
    judge([&] {
        Kind& kind = kinds_[work.code];
        expect(work, kind, seconds);
        return unfinished_ + kind.per_amount * -amount_of(*work.task) +
               work.plan.foresight->prospect(seconds) * (work.plan.can_be_joined() ? 1 - share : 0);
    });
}

void Lookout::note_end(const Work& work, double seconds) noexcept {
    judge([&] {
        Kind& kind = kinds_[work.code];
        const Prospect before = kind.outlook.ahead();
        if (std::exchange(kind.round, round_) != round_) kind.outlook.note_round();
        kind.outlook.note_end(work.plan.foresight->prospect(seconds));
        to_be_submitted_ = to_be_submitted_ + kind.outlook.ahead() + before * -1;
        if (!work.plan.is_cold) kind.seconds_per_amount.add(seconds / work.plan.subject.work);
        expect(work, kind, seconds);
        return std::optional<Prospect>{};
    });
}

void Lookout::note_round() noexcept {
    judge([&] {
        ++round_;
        return unfinished_;
    });
}

}  // namespace tandem::detail
