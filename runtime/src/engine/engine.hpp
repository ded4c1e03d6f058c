#pragma once

#include <tandem/queues/forks.hpp>
#include <tandem/runtime/runtime.hpp>

#include "engine/device_table.hpp"
#include "engine/dispatcher.hpp"
#include "engine/executor.hpp"
#include "engine/gpu_starter.hpp"
#include "engine/intake.hpp"
#include "engine/mailbox.hpp"
#include "engine/task_pool.hpp"
#include "engine/turn_lock.hpp"
#include "power/monitor.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

namespace tandem::detail {

/// What stands behind a Runtime, and lives on for as long as a buffer, event or queue refers to it.
///
/// The engine has no thread of its own. Its state is behind one lock, and whichever thread holds that lock takes a
/// *turn*: it admits packets, reads the mail, polls the accelerators and moves tasks on. Waiting threads and CPU
/// workers take turns as they pass; the dispatcher takes those that nobody else does.
class Engine final : private CpuDevice::Client, private Intake::Client {
public:
    /// Holds the lock, and takes a turn as it lets go. Only through this can the locked state be reached.
    class Lock {
    public:
        /// Whether the turn calls in threads for the CPU work that it made ready, or the caller goes on to help.
        enum class Then { recruit, help };

        explicit Lock(Engine& engine, Then then = Then::recruit) : engine_(engine), then_(then) {
            engine.check_process();
            engine.lock_.lock();
        }
        ~Lock();
        Lock(const Lock&) = delete;
        Lock& operator=(const Lock&) = delete;

        DeviceTable& devices() const { return engine_.devices_; }
        Memory& memory() const { return engine_.memory_; }
        Intake& intake() const { return engine_.intake_; }
        Executor& executor() const { return engine_.executor_; }
        WaitId new_wait() const { return ++engine_.last_wait_; }

        /// Admits all that has been submitted so far, apart from errands.
        void catch_up() const;
        /// The same, and the errands of an open queue too.
        void catch_up(QueueState& queue) const;
        /// Admits a task that comes through no ring, and takes over one reference to it.
        void admit(Task& task, const Packet& packet) const;
        /// If `task` is an unfinished errand, the engine has it from now on. After `catch_up`, unless it is running.
        void adopt(Task& task) const { engine_.adopt(task); }

    private:
        Engine& engine_;
        Then then_;
    };

    /// `options` has no empty policy or handler.
    Engine(const DeviceList& list, RuntimeOptions options);
    ~Engine() override;

    /// Waits for all work, ends the threads and writes the files. Afterwards, waiting threads alone take turns.
    /// Returns why files were not written. A further call only waits for the first.
    std::vector<std::string> shut_down();
    bool is_shut_down() const { return shut_down_.load(std::memory_order_relaxed); }  // It guards no data.

    /// It has come through a fork, without its threads and with locks that they held. Destructors then leave it alone.
    bool is_inherited() const { return fork_count() != forks_; }
    /// Throws Error if so.
    void check_process() const {
        if (is_inherited()) refuse_inheritance();
    }

    bool is_locked_by_caller() const { return lock_.is_held_by_caller(); }
    bool is_checked() const { return options_.checked; }
    const Policy& policy() const { return *options_.policy; }
    const Objective& objective() const { return options_.objective; }
    PowerMonitor& power_monitor() { return power_monitor_; }
    /// Throws UsageError.
    Workload take_workload();
    void warn(const std::string& message) const { options_.on_warning(message); }
    /// Throws Error.
    void save_cost_model(const std::filesystem::path& path);

    /// Blocks until every GPU has joined, or failed to.
    void await_devices() {
        check_process();
        gpu_starter_.await();
    }

    /// Takes a turn if one is needed and the lock is free. If so, the caller then helps or recruits.
    bool try_turn();

    /// Whether there are packets or letters, and whether accelerators or splits need looking at now and then.
    bool has_news() const { return intake_.has_packets() || mailbox_->has_letters(); }
    bool is_polling() const { return polling_.load(); }
    /// When an accelerator is next expected to run out of work, by `now_seconds`. Relaxed: it only paces polling.
    double due_time() const { return due_time_.load(std::memory_order_relaxed); }
    /// Grows with each packet and each completion on an accelerator.
    std::uint64_t activity() const {
        return intake_.taken() + intake_.errands_taken() + completions_.load(std::memory_order_relaxed);
    }

    /// A waiting thread says that it is taking turns, and the dispatcher asks whether one has since it last asked.
    /// Relaxed: a wrong answer only delays the dispatcher by one doze, or has it take a needless turn.
    void note_watcher() {
        if (!watched_.load(std::memory_order_relaxed)) watched_.store(true, std::memory_order_relaxed);
    }
    bool was_watched() {
        return watched_.load(std::memory_order_relaxed) && watched_.exchange(false, std::memory_order_relaxed);
    }

    std::uint64_t stamp(const Packet& packet) { return packet.is_errand ? intake_.stamp_errand() : intake_.stamp(); }
    TaskPool& tasks() { return tasks_; }
    CpuDevice& cpu() { return devices_.cpu(); }
    const std::shared_ptr<Mailbox>& mailbox() const { return mailbox_; }

private:
    void finished(CpuJob& job) override;
    bool poll() override;

    void admit_errands(QueueState& queue, std::uint64_t first_index, std::span<Task* const> errands) override;

    [[noreturn]] static void refuse_inheritance();
    void take_turns_and_unlock();
    void advance();
    bool admit_next();
    void admit(Task& task, const Packet& packet);
    void adopt(Task& errand);
    void read_mail();
    void clean_up(Executor::Leftovers leftovers);
    void start_other_gpus(const DeviceList& list);
    void enrol(Accelerator& device);
    void finish_work();
    std::vector<std::string> write_files();

    const int forks_ = fork_count();
    // In the order in which they depend on each other.
    RuntimeOptions options_;
    std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
    DeviceTable devices_;
    Memory memory_;
    TaskPool tasks_{*this};
    Intake intake_{*this};
    PowerMonitor power_monitor_{*this, options_.power, options_.on_warning};
    Executor executor_;
    WaitId last_wait_ = 0;
    TurnLock lock_;

    /// Sequentially consistent: it announces work to a dispatcher on its way to sleep.
    alignas(64) std::atomic<bool> polling_{false};
    std::atomic<bool> shut_down_{false};
    alignas(64) std::atomic<std::uint64_t> completions_{0};
    std::atomic<bool> watched_{false};
    std::atomic<double> due_time_{0};
    /// Until then, by `now_seconds`, workers leave the turns to a waiter. Relaxed: it only steers who takes them.
    alignas(64) std::atomic<double> reserved_until_{0};

    std::once_flag shutting_down_;
    GpuStarter gpu_starter_;
    std::optional<Dispatcher> dispatcher_;
};

}  // namespace tandem::detail
