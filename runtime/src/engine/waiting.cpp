#include "engine/waiting.hpp"

#include <tandem/queues/backoff.hpp>
#include <tandem/queues/thread_spare.hpp>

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

enum class Manner {
    ordinary,
    /// It never gives up its core while it spins.
    urgent,
    /// It does not spin for an accelerator.
    frugal,
};

Manner manner_for(const Task& task) {
    if (task.serial == 0 || task.queue == nullptr)
        return weighs_power(task.engine.objective()) ? Manner::frugal : Manner::ordinary;
    return task.is_urgent() ? Manner::urgent : weighs_power(task.queue->objective) ? Manner::frugal : Manner::ordinary;
}

class Alarm final : public Signal::Watcher {
public:
    void met(Signal::Value /*value*/) override { doorbell.wake(); }
    void abandoned() override {}

    Doorbell doorbell;
};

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
    ThreadSpare<std::vector<Task*>> spare;
    std::vector<Task*>& needed = *spare;
    const WaitId wait = lock.new_wait();
    find_needed_tasks(task, wait, needed);
    refuse_deadlock(task, wait, needed);
    for (Task* other : needed) other->wanted_by.store(wait, std::memory_order_relaxed);
    return wait;
}

bool watch(Task& task, Level level, WaitId wait, Duration timeout, Manner manner) {
    Engine& engine = task.engine;
    CpuDevice& cpu = engine.cpu();
    const CpuDevice::Wait place_keeper;
    std::shared_ptr<Alarm> alarm;
    for (Backoff backoff; !task.progress.has_reached(level); engine.try_turn()) {
        if (cpu.help(wait)) {
            backoff.reset();
            continue;
        }
        engine.note_watcher();
        const Duration waited = manner == Manner::urgent ? backoff.spin() : backoff.pause();
        if (waited >= timeout) break;
        const bool polling = engine.is_polling();
        const bool spins_long = polling && manner != Manner::frugal;
        if (waited < (spins_long ? polling_spin_time : spin_time)) continue;
        if (spins_long && std::abs(engine.due_time() - now_seconds()) < due_margin_seconds) continue;
        if (!alarm) {
            alarm = std::make_shared<Alarm>();
            task.progress.watch(level, alarm);
        }

        const Duration period = polling ? std::min(waited / poll_divisor, longest_poll) : longest_sleep;
        cpu.sleep(wait, alarm->doorbell, std::min(period, timeout - waited));
    }
    cpu.recruit();
    return task.progress.has_reached(level);
}

/// `prepare` runs under the lock, after the packets have been admitted.
template <class Prepare>
void await_after(Task& task, Level level, Prepare prepare) {
    // Ahead of the handler below, which would wait for a lock that a thread of the parent may have held.
    task.engine.check_process();
    task.engine.note_watcher();
    WaitId wait = no_help;
    Manner manner = Manner::ordinary;
    Recorder* recorder = nullptr;
    try {
        const Engine::Lock lock{task.engine, Engine::Lock::Then::help};
        lock.catch_up();
        lock.adopt(task);
        prepare(lock);
        wait = claim_needed_tasks(lock, task);
        manner = manner_for(task);
        recorder = lock.executor().ledger().recorder();
        if (recorder != nullptr) {
            recorder->note_wait(task);
            visit_running([&](const Task& running) {
                if (&running.engine == &task.engine) recorder->note_director(running);
            });
        }
    } catch (...) {
        task.engine.cpu().recruit();
        throw;
    }
    watch(task, level, wait, Duration::max(), manner);
    if (recorder == nullptr) return;
    const Engine::Lock lock{task.engine};
    recorder->note_resumption();
}

}  // namespace

void destroy_body(Task& task) {
    if (!task.body.needs_destroying()) return;
    const Inside inside{task};
    task.body.destroy();
}

void visit_running(const std::function<void(Task&)>& function) {
    for (const auto* frame = CpuDevice::current_frame(); frame != nullptr; frame = frame->outer)
        function(*static_cast<const Run&>(frame->job).task);
    for (const Inside* inside = Inside::innermost; inside != nullptr; inside = inside->outer_) function(inside->task_);
}

void help_until(Engine& engine, const std::function<bool()>& is_done) {
    constexpr Duration look_period = 200us;
    const CpuDevice::Wait place_keeper;
    for (Doorbell unheard; !is_done();) {
        if (!engine.cpu().help(CpuDevice::any_job)) engine.cpu().sleep(CpuDevice::any_job, unheard, look_period);
    }
}

void await(Task& task, Level level) {
    if (!task.progress.has_reached(level)) await_after(task, level, [](const Engine::Lock&) {});
}

void admit_and_await(Task& task, const Packet& packet, Level level) {
    await_after(task, level, [&](const Engine::Lock& lock) {
        TaskPool::retain(task);
        lock.admit(task, packet);
    });
}

void await_issue(Task& task) {
    await_after(task, Level::under_way, [&](const Engine::Lock&) {
        if (task.serial == 0) return;
        task.reports_issue = true;
        if (task.issued.stream != nullptr) task.progress.reach(Level::under_way);
    });
}

bool await_for(Task& task, std::chrono::nanoseconds timeout) {
    if (task.progress.has_reached(Level::completed)) return true;

    task.engine.check_process();
    task.engine.try_turn();
    return watch(task, Level::completed, no_help, timeout, Manner::ordinary);
}

}  // namespace tandem::detail
