#pragma once

#include <tandem/tasks/worker_arena.hpp>

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace tandem::detail {

/// Where the workers come from. Any thread.
///
/// Most are tasks in a oneTBB arena. That has a fixed number of threads, so a few tasks that sleep in a wait would stop
/// all other work: for each of those there is a *stand-in*, a thread of our own. On one core, or after a fork,
/// stand-ins are all there is.
class Recruiter : public std::enable_shared_from_this<Recruiter> {
public:
    class Client {
    public:
        /// Called on a new worker, under the recruiter's lock.
        virtual void arrive() = 0;
        /// Returns when the worker has found nothing to do for a while. `number` is small, and mostly its own.
        virtual void serve(int number) = 0;
        /// Called after that, when another can be called in its place.
        virtual void leave() = 0;

    protected:
        ~Client() = default;
    };

    struct Settings {
        /// The most threads that are at work at once, and the most of them that oneTBB gives.
        int threads = 1;
        int arena_threads = 0;
        /// The application's arena, if it lends one.
        std::function<void(std::function<void()>)> enqueue = {};
    };

    Recruiter(Settings settings, Client& client);

    /// Whether `call` can bring any thread. Sequentially consistent: a worker sets it and then looks for work once
    /// more.
    bool can_call() const { return can_call_.load(); }
    /// Sees to it that so many workers are on their way.
    void call(int wanted) noexcept;

    /// These two span the sleep of a thread inside a task. The first throws Error if there can be no stand-in for it.
    void begin_sleep();
    void end_sleep();

    /// Waits for the workers to leave; none calls the client after that.
    void stop();

private:
    /// Workers of one kind that have been called and have not left.
    struct Called {
        int total = 0;
        int unstarted = 0;
    };

    using Lock = std::unique_lock<std::mutex>;

    static void work_in_arena(void* recruiter);
    void stand_in();
    void serve(Called& kind, Lock& lock);
    bool add_stand_in_thread() noexcept;
    void update_can_call();

    const Settings settings_;
    Client& client_;
    WorkerArena own_arena_;
    alignas(64) std::atomic<bool> can_call_{true};

    alignas(64) std::mutex mutex_;
    std::condition_variable stand_in_called_;
    std::condition_variable worker_left_;
    Called workers_;
    Called stand_ins_;
    int stand_ins_allowed_;
    /// Those that may still call the client.
    int present_ = 0;
    /// By number, the workers that have it.
    std::vector<int> numbers_;
    std::vector<pthread_t> stand_in_threads_;
    /// Set while workers are called: one may start long after its runtime has ended.
    std::shared_ptr<Recruiter> kept_for_workers_;
    bool is_stopping_ = false;
};

}  // namespace tandem::detail
