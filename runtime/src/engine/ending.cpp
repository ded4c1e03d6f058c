#include "engine/ending.hpp"

#include "engine/engine.hpp"
#include "engine/waiting.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

namespace tandem::detail {
namespace {

/// The engines that are ending in the background. Sequentially consistent: an exit that reads 0 sees all that they did.
std::atomic<int> engines_ending{0};

// A child has none of those threads.
[[maybe_unused]] const int forgets_endings = pthread_atfork(nullptr, nullptr, [] { engines_ending = 0; });

/// A task that calls `exit` never ends, and the engines may be waiting for it.
bool is_in_task() {
    bool is_inside = false;
    visit_running([&](const Task&) { is_inside = true; });
    return is_inside;
}

bool is_in_task_of(const Engine& engine) {
    bool is_inside = false;
    visit_running([&](const Task& task) { is_inside |= &task.engine == &engine; });
    return is_inside;
}

void shut_down_and_warn(Engine& engine) {
    for (const std::string& complaint : engine.shut_down()) engine.warn(complaint);
}

void await_endings() {
    if (is_in_task()) return;
    while (const int left = engines_ending) engines_ending.wait(left);
}

void end_in_background(std::shared_ptr<Engine> engine) {
    ++engines_ending;
    // Each time, so that the wait comes before the end of every static object that the work may use by now.
    std::atexit(await_endings);
    std::thread{[engine = std::move(engine)]() mutable {
        shut_down_and_warn(*engine);
        engine.reset();
        --engines_ending;
        engines_ending.notify_all();
    }}.detach();
}

struct Watched {
    std::weak_ptr<Engine> engine;
    const void* owner;
};

struct WatchList {
    std::mutex mutex;
    std::vector<Watched> entries;
};

/// Never destroyed. A child of `fork` starts with an empty one.
WatchList& watch_list() {
    static auto* current = new WatchList;
    [[maybe_unused]] static const int starts_anew = pthread_atfork(nullptr, nullptr, [] { current = new WatchList; });
    return *current;
}

bool is_on_own_stack(const void* object) {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return false;
    void* lowest = nullptr;
    std::size_t bytes = 0;
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    pthread_attr_destroy(&attributes);
    return reinterpret_cast<std::uintptr_t>(object) - reinterpret_cast<std::uintptr_t>(lowest) < bytes;
}

/// Those that something may still use or destroy.
std::vector<std::shared_ptr<Engine>> engines_at_exit() {
    std::vector<std::shared_ptr<Engine>> engines;
    if (is_in_task()) return engines;
    const std::lock_guard lock{watch_list().mutex};
    for (const auto& [watched, owner] : watch_list().entries) {
        std::shared_ptr<Engine> engine = watched.lock();
        if (engine && !engine->is_locked_by_caller() && (engine->is_shut_down() || !is_on_own_stack(owner)))
            engines.push_back(std::move(engine));
    }
    return engines;
}

void finish_kernels() {
    for (const std::shared_ptr<Engine>& engine : engines_at_exit()) {
        {
            const Engine::Lock lock{*engine};
            lock.catch_up();
            lock.executor().count_down_kernels();
        }
        help_until(*engine, [&] { return !Engine::Lock{*engine}.executor().awaits_counted_kernels(); });
    }
}

void leave_gpus() {
    finish_kernels();
    for (const std::shared_ptr<Engine>& engine : engines_at_exit()) {
        try {
            Engine::Lock{*engine}.executor().chunks().leave_gpus();
        } catch (const Error& error) {
            engine->warn(std::string{"data was left on a GPU at exit: "} + error.what());
        }
    }
}

}  // namespace

void end_engine(const std::shared_ptr<Engine>& engine) {
    is_in_task_of(*engine) ? end_in_background(engine) : shut_down_and_warn(*engine);
}

void close_engine(Engine& engine) {
    if (is_in_task_of(engine)) throw UsageError("a runtime cannot be closed inside one of its own tasks");
    std::string message;
    for (const std::string& complaint : engine.shut_down()) message += (message.empty() ? "" : "; ") + complaint;
    if (!message.empty()) throw Error(message);
}

void finish_kernels_at_exit() {
    [[maybe_unused]] static const int is_registered = std::atexit(finish_kernels);
}

void leave_gpus_at_exit() {
    [[maybe_unused]] static const int is_registered = std::atexit(leave_gpus);
}

void watch_for_exit(const std::shared_ptr<Engine>& engine, const void* owner) {
    const std::lock_guard lock{watch_list().mutex};
    std::erase_if(watch_list().entries, [](const Watched& watched) { return watched.engine.expired(); });
    watch_list().entries.push_back({engine, owner});
}

}  // namespace tandem::detail
