#pragma once

#include <tandem/queues/doorbell.hpp>
#include <tandem/queues/signal.hpp>
#include <tandem/tasks/watchers.hpp>

#include <list>
#include <memory>
#include <mutex>
#include <vector>

namespace tandem::detail {

class GateInbox;

/// The dependencies of a task that are no edges: signals, events of other runtimes, and the events of a barrier-OR.
/// It counts as one more predecessor. Any thread may open it, and it then goes into its runtime's inbox.
class Gate : public std::enable_shared_from_this<Gate> {
public:
    enum class Opens { on_all, on_any };

    /// A task of any runtime, with what keeps that runtime there.
    struct Awaited {
        std::shared_ptr<void> runtime;
        TaskPin task;
    };

    /// What it still waits for.
    struct Unmet {
        Opens opens;
        std::vector<Awaited> tasks;
        bool has_signal;
    };

    Gate(Opens opens, Task& task, std::shared_ptr<GateInbox> inbox)
        : opens_(opens), task_(task), inbox_(std::move(inbox)) {}

    /// These two are for the submitter. `watchers` are those of the task's own runtime.
    void add(const Signal& signal);
    void add(Awaited awaited, Watchers& watchers);

    /// Once its task is linked. Until then it does not go into the inbox.
    void arm();
    /// For a task that has been cancelled.
    void force_open();
    /// Lets go of all that it watches. It must be called before the task's record goes.
    void close();

    /// Empty once it is open.
    Unmet unmet() const;

    /// These three are for the reader of the inbox.
    Task& task() const { return task_; }
    SharedFailure take_failure();
    bool has_lost_signal() const { return has_lost_signal_; }

private:
    friend class GateInbox;

    class SignalWatcher;

    struct EventWatcher final : Watchers::Watcher {
        EventWatcher(Gate& owner, Awaited event, Watchers& of)
            : Watcher(*event.task, State::done), gate(owner), awaited(std::move(event)), watchers(of) {}

        void reached() override { gate.arrive(task.has_failed() ? task.failure : nullptr, false, false); }

        Gate& gate;
        Awaited awaited;
        Watchers& watchers;
    };

    enum class Phase { filling, armed, open };

    void arrive(const SharedFailure& failure, bool is_signal, bool is_lost);
    bool is_met() const { return opens_ == Opens::on_any ? arrived_ > 0 : arrived_ == expected_; }
    void open();

    const Opens opens_;
    Task& task_;
    const std::shared_ptr<GateInbox> inbox_;

    mutable std::mutex mutex_;
    Phase phase_ = Phase::filling;
    std::vector<std::shared_ptr<SignalWatcher>> signals_;
    std::list<EventWatcher> events_;
    std::size_t expected_ = 0;
    std::size_t arrived_ = 0;
    std::size_t arrived_signals_ = 0;
    SharedFailure failure_;
    bool has_lost_signal_ = false;
    /// In the inbox.
    std::shared_ptr<Gate> next_;
};

/// The gates of one runtime that have opened. They share it, since a signal may fire after the runtime has gone.
class GateInbox {
public:
    void post(std::shared_ptr<Gate> gate);
    /// Null if there is none.
    std::shared_ptr<Gate> take();
    bool has_any() const { return has_any_.load(); }

    /// The poller's.
    Doorbell doorbell;

private:
    std::mutex mutex_;
    std::shared_ptr<Gate> first_;
    Gate* last_ = nullptr;
    /// Sequentially consistent: it announces work to the poller on its way to sleep.
    std::atomic<bool> has_any_{false};
};

}  // namespace tandem::detail
