#include <tandem/devices/gpu/gpu_device.hpp>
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

/// `find_ahead` is called under the lock.
template <class Function>
void Lookout::judge(Function find_ahead) noexcept try {
    if (!starter_.is_undecided()) return;
    std::unique_lock lock{lock_};
    const Prospect ahead = find_ahead();
    const bool asks = pays_for_gpu(ahead, true) && ahead.saved_seconds > 2 * saved_at_last_asking_;
    if (asks) saved_at_last_asking_ = ahead.saved_seconds;
    lock.unlock();
    if (pays_for_gpu(ahead, asks && is_any_gpu_started())) starter_.begin(ahead);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): without memory or a thread, the CPU goes on alone.
}

void Lookout::note_submitted(const Task& task) noexcept {
    judge([&] { return forecast_.note_submitted(task.code(), amount_of(task)); });
}

void Lookout::note_finished(const Task& task) noexcept {
    judge([&] { return forecast_.note_finished(task.code(), amount_of(task)); });
}

void Lookout::note_progress(const Work& work, double seconds, double share) noexcept {
    judge([&] { return forecast_.note_progress(work.code, amount_of(*work.task), work.plan, seconds, share); });
}

void Lookout::note_end(const Work& work, double seconds) noexcept {
    judge([&] {
        forecast_.note_end(work.code, work.plan, seconds, now_seconds());
        return Prospect{};
    });
}

void Lookout::note_round() noexcept {
    judge([&] { return forecast_.note_round(); });
}

}  // namespace tandem::detail
