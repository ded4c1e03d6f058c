#include "engine/waiting.hpp"

#include <tandem/queues/backoff.hpp>

#include "engine/dependencies.hpp"

#include <algorithm>
#include <cmath>

namespace tandem::detail {
namespace {

using namespace std::chrono_literals;
using Duration = std::chrono::nanoseconds;

/// A waiter spins for about the cost of a sleep; for longer while it polls an accelerator, which cannot wake it.
constexpr Duration spin_time = 50us;
constexpr Duration polling_spin_time = 2ms;
/// After that it polls at this part of the time that has passed, which bounds the delay that polling adds.
constexpr int poll_divisor = 32;
constexpr Duration longest_poll = 1ms;
/// It also spins from this long before until this long after the time at which an accelerator should be done.
constexpr double due_margin_seconds = 1.5e-3;
/// A sleeping waiter looks this often for work that it was not woken for.
constexpr Duration longest_sleep = 100ms;

struct Destruction {
    const Task& task;
    const Destruction* outer;
};

thread_local const Destruction* innermost_destruction = nullptr;

class Alarm final : public Signal::Watcher {
public:
    void met(Signal::Value /*value*/) override { doorbell.wake(); }
    void abandoned() override {}

    Doorbell doorbell;
};

bool has_reached(const Task& task, Signal::Value level) {
    return task.progress.load() <= level;
}

void refuse_deadlock(const Task& task, WaitId wait, const std::vector<Task*>& needed) {
    const auto refuse_if_needed = [&](const Task& running) {
        if (&running.engine != &task.engine || running.visited_by != wait) return;
        throw Deadlock("this wait could never end: it is inside " + running.description() +
                       ", and waits for work that comes after that");
    };
    visit_running(refuse_if_needed);
    const auto is_own_turn = [&](const Task* other) {
        return other != &task && other->kind == TaskKind::host_turn && !other->turn_ended &&
               other->turn_holder == std::this_thread::get_id();
    };
    if (std::ranges::any_of(needed, is_own_turn)) {
        throw Deadlock(
            "this wait could never end: it needs data that this thread still holds through read() or write()");
    }
}

/// Marks what `task` depends on as wanted by a new wait.
WaitId claim_needed_tasks(const Engine::Lock& lock, Task& task) {
    if (task.serial == 0) return no_help;
    thread_local std::vector<Task*> needed;
    const WaitId wait = lock.new_wait();
    find_needed_tasks(task, wait, needed);
    refuse_deadlock(task, wait, needed);
    for (Task* other : needed) other->wanted_by.store(wait, std::memory_order_relaxed);
    return wait;
}

bool watch(Task& task, Signal::Value level, WaitId wait, Duration timeout) {
    Engine& engine = task.engine;
    CpuDevice& cpu = engine.cpu();
    const CpuDevice::Wait place_keeper;
    std::shared_ptr<Alarm> alarm;
    for (Backoff backoff; !has_reached(task, level); engine.try_turn()) {
        if (cpu.help(wait)) {
            backoff.reset();
            continue;
        }
        engine.note_watcher();
        const Duration waited = backoff.pause();
        if (waited >= timeout) break;
        const bool polling = engine.is_polling();
        if (waited < (polling ? polling_spin_time : spin_time)) continue;
        if (polling && std::abs(engine.due_time() - now_seconds()) < due_margin_seconds) continue;
        if (!alarm) {
            alarm = std::make_shared<Alarm>();
            task.progress.watch(Condition::less, level + 1, alarm);
        }

        const Duration period = polling ? std::min(waited / poll_divisor, longest_poll) : longest_sleep;
        cpu.sleep(wait, alarm->doorbell, std::min(period, timeout - waited));
    }
    cpu.recruit();
    return has_reached(task, level);
}

/// `prepare` runs under the lock, after the packets have been admitted.
template <class Prepare>
void await_after(Task& task, Signal::Value level, Prepare prepare) {
    task.engine.note_watcher();
    WaitId wait = no_help;
    try {
        const Engine::Lock lock{task.engine, Engine::Lock::Then::help};
        lock.catch_up();
        prepare(lock);
        wait = claim_needed_tasks(lock, task);
    } catch (...) {
        task.engine.cpu().recruit();
        throw;
    }
    watch(task, level, wait, Duration::max());
}

}  // namespace

void destroy_body(Task& task) {
    if (!task.body.needs_destroying()) return;
    const Destruction destruction{task, innermost_destruction};
    innermost_destruction = &destruction;
    task.body.destroy();
    innermost_destruction = destruction.outer;
}

void visit_running(const std::function<void(const Task&)>& function) {
    for (const auto* frame = CpuDevice::current_frame(); frame != nullptr; frame = frame->outer)
        function(*static_cast<const Run&>(frame->job).task);
    for (const auto* destruction = innermost_destruction; destruction != nullptr; destruction = destruction->outer)
        function(destruction->task);
}

void await(Task& task, Signal::Value level) {
    if (!has_reached(task, level)) await_after(task, level, [](const Engine::Lock&) {});
}

void admit_and_await(Task& task, const Packet& packet, Signal::Value level) {
    await_after(task, level, [&](const Engine::Lock& lock) {
        TaskPool::retain(task);
        if (task.queue != nullptr) Intake::add(*task.queue);
        lock.executor().admit(task, packet);
    });
}

bool await_for(Task& task, std::chrono::nanoseconds timeout) {
    if (has_reached(task, task_completed)) return true;

    task.engine.try_turn();
    return watch(task, task_completed, no_help, timeout);
}

}  // namespace tandem::detail
