#include "ending.hpp"

#include <tandem/tasks/waiting.hpp>

#include "instance.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <unordered_set>
#include <vector>

namespace tandem::detail {
namespace {

/// The engines that are ending in the background. Sequentially consistent: an exit that reads 0 sees all that they did.
std::atomic<int> engines_ending{0};

// A child has none of those threads.
[[maybe_unused]] const int forgets_endings = pthread_atfork(nullptr, nullptr, [] { engines_ending = 0; });

/// A task that calls `exit` never ends, and the engines may be waiting for it.
bool is_in_task() {
    return Frame::innermost() != nullptr || Agenda::is_running();
}

bool is_in_task_of(Engine& engine) {
    const Frame* frame = Frame::innermost();
    while (frame != nullptr && &TaskGraph::of(frame->task) != &engine.graph) frame = frame->outer;
    return frame != nullptr;
}

void shut_down_and_warn(Instance& instance) noexcept try {
    for (const std::string& complaint : instance.shut_down()) instance.engine.warn(complaint);
} catch (const std::bad_alloc&) {
    instance.engine.warn("out of memory");  // Short enough to need none.
}

void await_endings() {
    if (is_in_task()) return;
    while (const int left = engines_ending) engines_ending.wait(left);
}

void end_in_background(std::shared_ptr<Instance> instance) {
    ++engines_ending;
    // Each time, so that the wait comes before the end of every static object that the work may use by now.
    std::atexit(await_endings);
    std::thread{[instance = std::move(instance)]() mutable {
        shut_down_and_warn(*instance);
        instance.reset();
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
        if (engine && (engine->graph.is_refusing() || !is_on_own_stack(owner))) engines.push_back(std::move(engine));
    }
    return engines;
}

void finish_kernels() {
    for (const std::shared_ptr<Engine>& engine : engines_at_exit()) {
        // Other threads may go on submitting for ever.
        std::unordered_set<std::uint64_t> submitted;
        engine->graph.pool().visit_unfinished([&](TaskPin task) {
            if (task->is<Kernel>()) submitted.insert(task->ref().serial);
        });
        await_all(engine->graph, [&](Task& task) { return submitted.contains(task.ref().serial); },
                  {[](const Task& task) { return task.is<HostUse>() && !task.is_abandoned(); }, true});
    }
}

void leave_gpus() {
    finish_kernels();
    for (const std::shared_ptr<Engine>& engine : engines_at_exit()) {
        try {
            engine->leave_gpus();
        } catch (const Error& error) {
            engine->warn(std::string{"data was left on a GPU at exit: "} + error.what());
        }
    }
}

}  // namespace

void end_instance(const std::shared_ptr<Instance>& instance) noexcept {
    is_in_task_of(instance->engine) ? end_in_background(instance) : shut_down_and_warn(*instance);
}

void close_instance(Instance& instance) {
    if (is_in_task_of(instance.engine)) throw UsageError("a runtime cannot be closed inside one of its own tasks");
    std::string message;
    for (const std::string& complaint : instance.shut_down()) message += (message.empty() ? "" : "; ") + complaint;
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
