#pragma once

#include "engine/mailbox.hpp"
#include "engine/task.hpp"

#include <memory>
#include <mutex>
#include <vector>

namespace tandem::detail {

/// The dependencies of a task that are no edges of its engine's graph: signals, events of other runtimes, and the
/// events of a barrier-OR. Their signals open it, from any thread, and it then sends the engine a letter.
class Gate : public std::enable_shared_from_this<Gate> {
public:
    enum class Opens { on_all, on_any };

    /// What has become of the dependencies.
    struct Outcome {
        bool open = false;
        /// That of a failed event.
        SharedFailure failure;
        bool signal_destroyed = false;
    };

    Gate(Opens opens, Task& task, std::shared_ptr<Mailbox> mailbox)
        : opens_(opens), task_(task), mailbox_(std::move(mailbox)) {}

    /// These two are for the submitter, before it submits.
    void add(const Signal& signal);
    void add(const Task& task);

    Outcome outcome() const;

private:
    class Watcher;

    std::shared_ptr<Watcher> add_watcher(const Task* task);
    void arrive(const SharedFailure& failure, bool signal_destroyed);
    bool is_open() const { return opens_ == Opens::on_any ? arrived_ > 0 : arrived_ == watchers_.size(); }

    const Opens opens_;
    Task& task_;
    const std::shared_ptr<Mailbox> mailbox_;

    mutable std::mutex mutex_;
    std::vector<std::shared_ptr<Watcher>> watchers_;
    std::size_t arrived_ = 0;
    SharedFailure failure_;
    bool signal_destroyed_ = false;
};

}  // namespace tandem::detail
