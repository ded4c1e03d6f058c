#pragma once

#include <tandem/engine/dispatch.hpp>
#include <tandem/engine/host_tasks.hpp>
#include <tandem/queues/forks.hpp>
#include <tandem/tasks/poller.hpp>

#include <atomic>
#include <memory>
#include <optional>

namespace tandem::detail {

/// Carries out the kernels and host tasks of one runtime on its devices. It lives on for as long as a buffer, event or
/// queue refers to it. Any thread.
class Engine final : private Executor, public Services {
public:
    struct Settings {
        Planner::Settings plans;
        FailureHandler unobserved;
        std::function<void(const std::string&)> warn;
        bool prefetches = true;
        /// Is called when a GPU has started, before it gets work.
        void (*on_gpu)() = nullptr;
    };

    /// `table` has the devices that `list` names, and gets those that it only allows. All but `list` must outlive it.
    Engine(DeviceTable& table, const DeviceList& list, Settings settings, PowerWatch& watch,
           Observer* observer_or_null);
    ~Engine();
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    /// Waits for all work that no host access holds back, and ends the threads. Work that is left fails in its turn.
    void shut_down();

    /// It has come through a fork, without its threads and with locks that they held. Destructors then leave it alone.
    bool is_inherited() const { return fork_count() != forks_; }
    /// Throws Error if so.
    void check_process() const {
        if (is_inherited()) refuse_inheritance();
    }

    /// Blocks until every GPU has joined, or failed to.
    void await_devices() {
        check_process();
        gpu_starter.await();
    }
    /// That of an accelerator in the table.
    Lane& lane(DeviceId device) { return *lanes_[device]; }

    /// As `TaskGraph::submit`, with or without a queue. It slows down a caller that is far ahead.
    void submit(Task& task, TaskQueue* queue, Packet& packet, std::span<const Predecessor> given);
    /// The same, but it leaves that to the caller, by returning what `TaskGraph::submit` does.
    TaskRef submit_now(Task& task, TaskQueue* queue, Packet& packet, std::span<const Predecessor> given);
    /// Frees a buffer that has no handle any more, behind the tasks that use it.
    void retire(BufferState* buffer) noexcept;

    /// Waits for what the GPUs are doing, brings their data to the host, and gives them up as lost. Throws Error.
    void leave_gpus();

    bool needs_polling() const override;

    /// Tells the user of trouble that stops nothing.
    const std::function<void(const std::string&)> warn;

private:
    class Retirement;

    void run(Task& task) noexcept override;
    void start(Task& task) noexcept override { task.is<Kernel>() ? dispatches_.start(task) : host_tasks_.drop(task); }
    void offer_for_chaining(Task& task) noexcept override { dispatches_.offer_for_chaining(task); }
    void anticipate(Task& task) noexcept override;
    bool withdraw(Task& task) noexcept override;
    void poll() noexcept override;
    double due_time() const override { return planner.due_time(); }
    std::uint64_t completions() const override { return progress(); }

    [[noreturn]] static void refuse_inheritance();
    void enrol(Accelerator& device);

    const int forks_ = fork_count();
    const bool prefetches_;
    void (*const on_gpu_)();
    Lanes lanes_;
    Dispatches dispatches_{*this, lanes_};
    HostTasks host_tasks_{*this};
    /// The buffers for whose retirement there was no memory. They go with the engine.
    std::atomic<BufferState*> orphans_{nullptr};
    std::optional<Poller> poller_;
};

}  // namespace tandem::detail
