#pragma once

#include <tandem/tasks/task_graph.hpp>

#include <atomic>
#include <thread>

namespace tandem::detail {

/// The thread that polls a graph when nobody else does, so that kernels start and end with nobody waiting. It runs no
/// task, so a long one never holds up a GPU, and it sleeps whenever it can.
class Poller {
public:
    explicit Poller(TaskGraph& graph) : graph_(graph), thread_([this] { run(); }) {}
    ~Poller();
    Poller(const Poller&) = delete;
    Poller& operator=(const Poller&) = delete;

private:
    void run();
    void sleep_while_idle();

    TaskGraph& graph_;
    /// Relaxed: the doorbell's lock orders it before the wake-up.
    std::atomic<bool> is_stopping_{false};
    /// When it last asked the pool how many tasks have been made, and the answer.
    std::chrono::steady_clock::time_point counted_at_;
    std::uint64_t tasks_counted_ = 0;
    std::thread thread_;
};

}  // namespace tandem::detail
