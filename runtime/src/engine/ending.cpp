#include "engine/ending.hpp"

#include "engine/engine.hpp"
#include "engine/waiting.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <thread>

namespace tandem::detail {
namespace {

/// The engines that are ending in the background. Sequentially consistent: an exit that reads 0 sees all that they did.
std::atomic<int> engines_ending{0};

// A child has none of those threads.
[[maybe_unused]] const int forgets_endings = pthread_atfork(nullptr, nullptr, [] { engines_ending = 0; });

void await_endings() {
    bool is_in_task = false;
    visit_running([&](const Task&) { is_in_task = true; });
    if (is_in_task) return;  // That task never ends, and the engines may be waiting for it.
    while (const int left = engines_ending) engines_ending.wait(left);
}

void end_in_background(std::shared_ptr<Engine> engine) {
    ++engines_ending;
    // Each time, so that the wait comes before the end of every static object that the work may use by now.
    std::atexit(await_endings);
    std::thread{[engine = std::move(engine)]() mutable {
        engine->shut_down();
        engine.reset();
        --engines_ending;
        engines_ending.notify_all();
    }}.detach();
}

}  // namespace

void end_engine(const std::shared_ptr<Engine>& engine) {
    bool is_inside = false;
    visit_running([&](const Task& task) { is_inside |= &task.engine == engine.get(); });
    is_inside ? end_in_background(engine) : engine->shut_down();
}

}  // namespace tandem::detail
