#pragma once

#include <tandem/devices/cpu/cpu_job.hpp>
#include <tandem/devices/device.hpp>
#include <tandem/devices/device_list.hpp>
#include <tandem/queues/doorbell.hpp>

#include <memory>

namespace tandem::detail {

class Crew;

/// The CPU's cores. Jobs wait in Tandem's own ready list; threads of a oneTBB arena take any of them, and a thread that
/// waits takes those that it depends on. At most `info().compute_units` threads are at work at once.
/// Any thread may call any member.
class CpuDevice final : public Device {
public:
    /// Whoever posts the jobs. It is called on the working threads, outside the device's lock.
    class Client {
    public:
        virtual ~Client() = default;
        /// The job is the client's again.
        virtual void finished(CpuJob& job) = 0;
        /// A thread has a moment to spare, between pieces or jobs. False if the client did nothing, and so
        /// posted no job.
        virtual bool poll() = 0;
    };

    /// Lets `help` take any job.
    static constexpr WaitId any_job = ~WaitId{0};

    CpuDevice(const CpuSettings& settings, Client& client);
    ~CpuDevice() override;

    bool can_run(const KernelCode& code) const override { return code.cpu[0] != nullptr; }

    /// Adds a job to the ready list. It wakes nobody, since the caller often takes the job itself: follow it with
    /// `help` or `recruit`.
    void post(CpuJob& job);

    /// Calls in threads for the jobs that are ready.
    void recruit();

    /// Works on one job that `wait` wants, and recruits for the others. False if there was none, or no thread to spare.
    bool help(WaitId wait);

    /// Puts a waiting thread to sleep until `doorbell` wakes it, a job that it wants is ready, or `timeout` has passed.
    /// A thread that waits inside a job gives up its place among those at work until its `Wait` ends.
    void sleep(WaitId wait, Doorbell& doorbell, Doorbell::Duration timeout);

    /// Spans one wait of the calling thread. Its end blocks until the thread may be at work again.
    class Wait {
    public:
        Wait() = default;
        ~Wait();
        Wait(const Wait&) = delete;
        Wait& operator=(const Wait&) = delete;
    };

    /// The threads that wait inside a job, and have given up their place.
    int threads_asleep() const;

    /// Whether no thread is at work or looking for work.
    bool is_idle() const;

    /// Waits for the threads to leave; none calls the client after that. No job may be unfinished.
    void stop();

    /// The innermost job that the calling thread is working on, with `outer` giving the ones that it waits inside.
    struct Frame {
        CpuJob& job;
        Crew& crew;
        Frame* outer;
        /// False while the thread has given up its place, in `sleep`.
        bool at_work;
    };
    static const Frame* current_frame();

private:
    /// Shared with the oneTBB tasks that were enqueued for it, which may start after the device has gone.
    std::shared_ptr<Crew> crew_;
};

}  // namespace tandem::detail
