#pragma once

#include <memory>
#include <optional>

namespace tandem {

class Runtime;

/// One run of a cascade: the cut to make, and a stopwatch that is running. It may move to another thread, and may
/// outlive its StageCut. A run that is destroyed before `finish` counts as failed.
class CutRun {
public:
    /// No cut, and nothing is timed.
    CutRun();
    ~CutRun();
    CutRun(CutRun&& other) noexcept;
    CutRun& operator=(CutRun&& other) noexcept;

    /// Run this many stages on the accelerators and the rest, at least one, on the CPU. Empty: make no cut, and let all
    /// devices share the work.
    std::optional<int> cut() const { return cut_; }

    /// Call it as soon as the run's work has completed. Further calls do nothing.
    void finish();

private:
    friend class StageCut;
    class Stopwatch;

    std::optional<int> cut_;
    std::unique_ptr<Stopwatch> stopwatch_;
};

/// Finds the best cut of a cascade: work in stages that each pass on only some of their input, so that the early,
/// dense ones suit an accelerator and the late, sparse ones may suit the CPU.
///
/// It starts with no cut, and learns from the runs that it times. After the first eight, a few runs try other cuts;
/// in the long run they lose 3% of the time at most. There is never a cut unless the CPU and an accelerator have both
/// started, and it starts afresh when a device joins or is lost. Any thread may call any member, and runs may overlap.
class StageCut {
public:
    /// Throws UsageError unless there is at least one stage.
    StageCut(Runtime& runtime, int stage_count);
    ~StageCut();
    StageCut(const StageCut&) = delete;
    StageCut& operator=(const StageCut&) = delete;

    /// Starts a run. `work` is its size, in any unit that its time is about proportional to.
    /// Throws UsageError unless that is a number above 0.
    [[nodiscard]] CutRun begin(double work = 1);

    /// The cut that runs get when they are not trials.
    std::optional<int> best() const;

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace tandem
