#pragma once

#include <tandem/devices/cpu/cpu_device.hpp>
#include <tandem/devices/cpu/shift.hpp>
#include <tandem/queues/spin_lock.hpp>

#include "cpu/ready_list.hpp"
#include "cpu/seat.hpp"
#include "cpu/worker_arena.hpp"

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace tandem::detail {

/// The threads that serve the ready list, as CpuDevice describes them. There are three kinds:
///
/// - *Workers* are tasks in the oneTBB arena. They take any job, linger a moment for the next, and end. One that
///   is invited to a job through its Seat is that job's *guest*.
/// - *Helpers* are waiting threads.
/// - *Stand-ins* work in place of threads that sleep inside a job. oneTBB has a fixed number of threads, so without
///   them a few sleeping tasks would stop all other work. On one core, or after a fork, they are all there is.
class Crew : public std::enable_shared_from_this<Crew> {
public:
    using Frame = CpuDevice::Frame;

    Crew(const CpuSettings& settings, int threads, CpuDevice::Client& client);

    void post(CpuJob& job);
    void recruit();
    bool help(WaitId wait);
    void sleep(WaitId wait, Doorbell& doorbell, Doorbell::Duration timeout);
    int threads_asleep();
    bool is_idle();
    void stop();

    /// Gives the calling thread its place at work back, if it gave it up.
    static void resume();
    static Frame* current_frame();

private:
    friend class Shift;

    using Lock = std::unique_lock<SpinLock>;

    enum class Role { seeker, guest, helper, helper_with_place };

    struct Sleeper {
        WaitId wait;
        Doorbell* doorbell;
    };

    /// Threads of one kind that have been called in and have not ended yet.
    struct Called {
        int total = 0;
        int unstarted = 0;
    };

    int free_places() const { return threads_ - at_work_ - resuming_; }
    /// Without workers, every place is filled by a stand-in.
    int places_without_workers() const { return max_workers_ == 0 ? threads_ : 0; }
    bool caller_has_place() const;
    static void step_aside();

    Lock take_lock();
    int invite(CpuJob& job, int most);
    int revoke_invitations(CpuJob& job, bool is_guest);
    void recruit(Lock lock);
    static void work(void* crew);
    void call_stand_in();
    void stand_in();
    void serve(Called& kind, Lock lock);
    bool seek_and_run(Seat& seat);
    void run(CpuJob& job, Role role);
    void leave(CpuJob& job, Role role, const Shift& shift);
    void work_on(CpuJob& job, Shift& shift);
    bool is_needed_elsewhere(bool is_worker);

    const int threads_;
    const int max_workers_;
    const InstructionSet instruction_set_;
    CpuDevice::Client& client_;
    WorkerArena own_arena_;
    /// The application's arena, if it lends one.
    std::function<void(std::function<void()>)> enqueue_;

    std::vector<Seat> seats_;
    /// Guests that are seeking again, and still count as at work. Relaxed: it guards no data.
    alignas(64) std::atomic<int> returned_guests_{0};

    alignas(64) SpinLock mutex_;
    std::condition_variable_any place_freed_;
    std::condition_variable_any stand_in_called_;
    ReadyList ready_;
    int at_work_ = 0;
    /// Threads inside a job that have given up their place, and those of them that want it back.
    int stepped_aside_;
    int resuming_ = 0;
    /// Workers and stand-ins that have started, but have no job.
    int seeking_ = 0;
    Called workers_;
    /// Set while there are workers: one may start long after its runtime has ended.
    std::shared_ptr<Crew> kept_for_workers_;
    Called stand_ins_;
    std::vector<std::thread> stand_in_threads_;
    std::vector<Sleeper> sleepers_;
    bool stopping_ = false;
};

}  // namespace tandem::detail
