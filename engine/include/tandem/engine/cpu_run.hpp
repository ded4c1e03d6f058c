#pragma once

#include <tandem/engine/services.hpp>

namespace tandem::detail {

/// The chunk of a kernel that the CPU has, as a job for the workers.
class CpuRun final : public Run, public RunningChunk, private Job {
public:
    explicit CpuRun(Services& services) : services_(services) {}

    /// Puts its task in a ready list. False if it must wait for its data. Throws Error and LostData.
    bool issue();
    /// On the thread that took the task from there. The run is sent to its owner when the last thread has left.
    void lead();
    /// The owner's last call for a run that was issued. Throws what the kernel threw.
    void conclude();

    Range unclaimed() const override;
    Index cut_at(Index position) override;
    /// Lets go of the data that cuts have given to others.
    void shrink();

    bool is_issued() const { return is_issued_; }
    /// Those that may work on it now. Any thread.
    int most_threads() const;

    /// As `Tiling::tile_share`, if it has later runs.
    double tile_share = 1;

private:
    bool take_part(Shift& shift) noexcept override;
    void end() noexcept override;
    void map_outputs() const;

    Services& services_;
    bool is_issued_ = false;
    bool was_cut_ = false;
    /// Relaxed: it only picks one thread.
    std::atomic<bool> has_mapped_outputs_{false};
};

}  // namespace tandem::detail
