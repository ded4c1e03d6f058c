#pragma once

#include "gil.hpp"

#include <tandem/tandem.hpp>

#include <deque>
#include <memory>
#include <mutex>

namespace tandem::python {

/// A queue whose waits end at Ctrl-C. Any thread, without the GIL.
class WaitingQueue {
public:
    explicit WaitingQueue(std::shared_ptr<Runtime> owner) : runtime(std::move(owner)), queue(*runtime) {}

    Event note(Event event) {
        const std::lock_guard lock{mutex_};
        while (!pending_.empty() && pending_.front().ready()) pending_.pop_front();
        return pending_.emplace_back(std::move(event));
    }

    /// Throws as `Event::wait` does. What a signal's handler raises cancels all the queue's work.
    void await(const Event& event, GilRelease& gil) {
        while (!event.work_for(std::chrono::milliseconds{50})) {
            try {
                gil.check_signals();
            } catch (...) {
                cancel();
                throw;
            }
        }
    }

    /// Throws as `Queue::wait` does.
    void await_all(GilRelease& gil) {
        for (const Event& event : pending()) {
            if (!event.ready()) await(event, gil);
        }
        queue.wait();
    }

    std::shared_ptr<Runtime> runtime;
    Queue queue;

private:
    std::deque<Event> pending() {
        const std::lock_guard lock{mutex_};
        return pending_;
    }

    /// The user knows, so no later wait is to report it.
    void cancel() {
        const std::deque<Event> events = pending();
        queue.cancel();
        for (const Event& event : events) {
            try {
                event.wait();
            } catch (const Error&) {
                continue;
            }
        }
    }

    std::mutex mutex_;
    std::deque<Event> pending_;
};

}  // namespace tandem::python
