#pragma once

#include <tandem/engine/gpu_starter.hpp>
#include <tandem/engine/work.hpp>

#include <unordered_map>

namespace tandem::detail {

/// Watches what the CPU has done, is doing and has queued, and begins the start of the GPUs once that would pay. From
/// then on its calls do nothing. Any thread.
class Lookout {
public:
    explicit Lookout(GpuStarter& starter) : starter_(starter) {}

    /// Each kernel lies between these two calls.
    void note_submitted(const Task& task) noexcept;
    void note_finished(const Task& task) noexcept;

    /// The rest is for work whose plan has a foresight. The CPU would take `seconds` for all of it, and has done
    /// `share`.
    void note_progress(const Work& work, double seconds, double share) noexcept;
    void note_end(const Work& work, double seconds) noexcept;
    /// It drains a list, and goes on with the next.
    void note_round() noexcept;

private:
    struct Kind {
        double unfinished_amount = 0;
        Estimate seconds_per_amount;
        Prospect per_amount;
        /// With the last round that it ran in.
        Outlook outlook;
        Index round = 0;
    };

    template <class Function>
    void judge(Function find_known) noexcept;
    void count(const Task& task, int change);
    void expect(const Work& work, Kind& kind, double seconds);

    GpuStarter& starter_;
    SpinLock lock_;
    std::unordered_map<const KernelCode*, Kind> kinds_;
    Index unfinished_kernels_ = 0;
    Index round_ = 0;
    /// The sums over the kinds.
    Prospect unfinished_;
    Prospect to_be_submitted_;
};

}  // namespace tandem::detail
