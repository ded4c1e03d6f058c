#pragma once

#include <tandem/devices/cpu/cpu_job.hpp>
#include <tandem/devices/launch_check.hpp>

#include "cpu/scratch.hpp"

#include <chrono>

namespace tandem::detail {

/// One thread's part in a job. It sizes its pieces by the clock: long enough to hide the cost of claiming them, short
/// enough that the threads finish together and the runtime gets a word in.
class PieceRunner {
public:
    using Clock = std::chrono::steady_clock;

    PieceRunner(CpuJob& job, Shift& shift, InstructionSet instruction_set);

    /// Throws what the task throws.
    void run_host_task();

    /// Claims and runs one piece. False if none is left after it. Throws what the kernel throws.
    bool run_piece();

    /// Hands its time to the job.
    void leave();

    /// Notes the exception in flight as the job's failure, and withdraws the pieces that nobody has claimed.
    static void fail(CpuJob& job);

    Clock::duration busy_time() const { return busy_time_; }

private:
    Index first_piece_units() const;
    void run_checked(Range piece, bool is_last);
    void resize_piece(Index units, Clock::duration took);

    CpuJob& job_;
    const Launch& launch_;
    HostEntry entry_;
    HostEntry checked_entry_;
    Index threads_;
    Scratch scratch_;
    Piles::Claim piles_;
    HostThread thread_;
    Index piece_units_;
    /// The unchecked units that it must run before it has earned another check.
    Index units_owed_ = 0;
    Clock::duration busy_time_{};
};

}  // namespace tandem::detail
