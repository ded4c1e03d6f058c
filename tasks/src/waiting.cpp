#include <tandem/devices/timing.hpp>
#include <tandem/queues/backoff.hpp>
#include <tandem/tasks/waiting.hpp>

#include <pthread.h>
#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace tandem::detail {
namespace {

using namespace std::chrono_literals;
using Duration = std::chrono::nanoseconds;

/// A waiter spins for about the cost of a sleep; for longer while it polls an accelerator, which cannot wake it.
constexpr Duration spin_time = 50us;
constexpr Duration polling_spin_time = 2ms;
/// It also spins from this long before until this long after the time at which an accelerator should be done.
constexpr double due_margin_seconds = 1.5e-3;
/// After that it looks up at this part of the time that has passed, which bounds what its sleeping can cost: for an
/// accelerator's end, and for work that it could help with.
constexpr int polls_per_wait = 32;
constexpr int looks_per_wait = 8;
constexpr Duration longest_poll = 1ms;
constexpr Duration longest_sleep = 100ms;
/// Other threads' packets are left to gather as a worker would leave them.
constexpr Intake::Grace waiter_grace{.for_worker = 2us, .for_anybody = 2us, .shares = true};
/// The tasks that it marks as needed at once. It finds the rest before it sleeps.
constexpr std::size_t first_marks = 256;
/// With less stack left it runs no task, and leaves them to a stand-in. Shallow waits do not ask.
constexpr std::size_t least_free_stack_bytes = std::size_t{512} << 10;
constexpr int shallow_depth = 8;
/// How long a submitter waits for a queue that makes no progress: while any task runs, and while none does.
constexpr Duration patience_while_busy = 500ms;
constexpr Duration patience_while_idle = 20ms;

thread_local int waits_forbidden = 0;

bool has_stack_to_spare() {
    const Frame* frame = Frame::innermost();
    if (frame == nullptr || frame->depth <= shallow_depth) return true;
    thread_local std::uintptr_t lowest = 0;
    if (pthread_attr_t attributes; lowest == 0 && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void* address = nullptr;
        std::size_t bytes = 0;
        pthread_attr_getstack(&attributes, &address, &bytes);
        pthread_attr_destroy(&attributes);
        lowest = reinterpret_cast<std::uintptr_t>(address);
    }
    return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - lowest > least_free_stack_bytes;
}

std::uint32_t new_mark() {
    static std::atomic<std::uint32_t> blocks{0};  // Relaxed: it only keeps marks apart.
    constexpr std::uint32_t block_size = 1024;
    thread_local std::uint32_t last = 0;
    if (last % block_size == block_size - 1 || last == 0)
        last = blocks.fetch_add(block_size, std::memory_order_relaxed);
    return ++last;
}

/// Marks `task`, and up to `most` of the unfinished ones that it depends on. That is only a hint for helping.
void mark_needed(Task& task, std::uint32_t mark, std::size_t most) noexcept try {
    boost::container::small_vector<TaskPin, 8> open;
    task.wanted_by.store(mark, std::memory_order_relaxed);
    const auto add = [&](TaskPin earlier, const Edge&) {
        if (most == 0 || earlier->wanted_by.load(std::memory_order_relaxed) == mark) return;
        --most;
        earlier->wanted_by.store(mark, std::memory_order_relaxed);
        open.push_back(std::move(earlier));
    };
    for (task.visit_predecessors(add); !open.empty() && most > 0;) {
        const TaskPin next = std::move(open.back());
        open.pop_back();
        next->visit_predecessors(add);
    }
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the workers run the rest.
}

void refuse_deadlock(Task& task) {
    const bool holds_any = TaskGraph::host_uses() > (task.is<HostUse>() ? 1 : 0);
    if (Frame::innermost() == nullptr && !holds_any) return;
    std::vector<const Task*> inside;
    for (const Frame* frame = Frame::innermost(); frame != nullptr; frame = frame->outer)
        inside.push_back(&frame->task);
    std::ranges::sort(inside);
    const auto is_own = [&](const Task& other) {
        const auto* use = std::get_if<HostUse>(&other.payload);
        if (use == nullptr) return std::ranges::binary_search(inside, &other);
        return &other != &task && use->holder == std::this_thread::get_id() && !other.is_abandoned();
    };
    const TaskPin pin = task.pin_any();
    const Blockage blockage = std::move(find_blockages({&pin, 1}, {is_own}).front());
    if (!blockage.is_blocked) return;
    if (blockage.obstacle->is<HostUse>())
        throw Deadlock(
            "this wait could never end: it needs data that this thread still holds through read(), write() or a "
            "mapping");
    throw Deadlock("this wait could never end: it is inside " + blockage.obstacle->description() +
                   ", and waits for work that comes after that");
}

class Alarm final : public Watchers::Watcher {
public:
    Alarm(Task& watched, State until) : Watcher(watched, until) { TaskGraph::of(task).watchers().add(*this); }
    ~Alarm() { TaskGraph::of(task).watchers().remove(*this); }
    Alarm(const Alarm&) = delete;
    Alarm& operator=(const Alarm&) = delete;

    void reached() override { doorbell.wake(); }

    Doorbell doorbell;
};

/// One thread's wait, for one thing after another.
class Wait {
public:
    struct Terms {
        Wanted wanted = {};
        /// It runs the wanted tasks, and those that the awaited one depends on.
        bool helps = true;
        bool is_frugal = false;
        /// It never gives up its core while it spins.
        bool is_urgent = false;
        bool refuses_deadlock = true;
    };

    Wait(TaskGraph& graph, Terms terms) : graph_(graph), terms_(terms), runner_(graph.workers(), terms_.wanted) {
        if (waits_forbidden > 0)
            throw UsageError("a native body, a policy or a footprint function cannot wait for a task");
        terms_.helps = terms.helps && has_stack_to_spare();
        if (!terms_.helps) terms_.wanted = {};
    }

    void mark(Task& task, std::size_t most) {
        if (terms_.helps && !terms_.wanted.is_all) mark_needed(task, terms_.wanted.mark = new_mark(), most);
    }

    bool until(Task& task, State state, Duration timeout = Duration::max()) {
        std::optional<Sleeper> sleeper;
        std::optional<Alarm> alarm;
        const auto sleep = [&](Duration period) {
            if (!alarm) {
                alarm.emplace(task, state);
                if (terms_.refuses_deadlock) look_for_deadlock(sleeper.emplace(task).awaited);
                mark(task, std::numeric_limits<std::size_t>::max());
            }
            if (terms_.helps && runner_.help(&task, true)) return true;
            runner_.step_aside();
            alarm->doorbell.doze(period);
            return false;
        };
        return run([&] { return task.state() >= state; }, sleep, &task, timeout);
    }

    void until(const std::function<bool()>& is_done) {
        const auto sleep = [&](Duration period) {
            runner_.step_aside();
            std::this_thread::sleep_for(std::min(period, longest_poll));
            return false;
        };
        run(is_done, sleep, nullptr, Duration::max());
    }

private:
    void look_for_deadlock(Task& task) {
        try {
            refuse_deadlock(task);
        } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): a sound wait must not fail for that.
        }
    }

    /// `sleep` returns true if it has done some work instead.
    template <class Test, class Sleep>
    bool run(const Test& is_done, const Sleep& sleep, Task* awaited, Duration timeout) {
        Executor& executor = graph_.executor();
        Intake::Grace grace{.shares = true};
        if (terms_.helps && timeout != Duration::max()) runner_.stop_after(timeout);
        for (Backoff backoff;; grace = waiter_grace) {
            graph_.note_waiter();
            graph_.poll(grace);
            if (is_done()) return true;
            if (runner_.is_overdue()) return false;
            // What is in a stream needs no thread.
            const bool can_help = terms_.helps && awaited->state() != State::issued;
            if (!can_help) runner_.let_go();
            if (can_help && runner_.help(awaited, false)) {
                if (is_done()) return true;
                backoff.reset();
                continue;
            }
            const Duration waited = terms_.is_urgent ? backoff.spin() : backoff.pause();
            if (waited >= timeout) return false;
            const bool is_polling = executor.needs_polling();
            const bool spins_long = is_polling && !terms_.is_frugal;
            if (waited < (spins_long ? polling_spin_time : spin_time)) continue;
            if (spins_long && std::abs(executor.due_time() - now_seconds()) < due_margin_seconds) continue;
            const Duration period = is_polling     ? std::min(waited / polls_per_wait, longest_poll)
                                    : terms_.helps ? std::clamp(waited / looks_per_wait, spin_time, longest_sleep)
                                                   : longest_sleep;
            if (sleep(std::min(period, timeout - waited))) backoff.reset();
        }
    }

    TaskGraph& graph_;
    Terms terms_;
    Workers::Runner runner_;
};

/// Spans a wait of the user's.
class Observed {
public:
    Observed(TaskGraph& graph, Task* task) : observer_(graph.observer()) {
        if (observer_ != nullptr) observer_->waiting(task);
    }
    ~Observed() {
        if (observer_ != nullptr) observer_->resuming();
    }
    Observed(const Observed&) = delete;
    Observed& operator=(const Observed&) = delete;

private:
    TaskObserver* observer_;
};

}  // namespace

NoWaiting::NoWaiting() {
    ++waits_forbidden;
}

NoWaiting::~NoWaiting() {
    --waits_forbidden;
}

bool await(Task& task, State state, bool is_frugal, Duration timeout) {
    if (task.state() >= state) return true;
    TaskGraph& graph = TaskGraph::of(task);
    Wait::Terms terms{.is_frugal = is_frugal};
    if (const TaskQueue* queue = task.queue.load(std::memory_order_relaxed)) {
        terms.is_frugal = queue->is_frugal();
        terms.is_urgent = queue->is_urgent();
        if (const auto* marker = std::get_if<Marker>(&task.payload); marker != nullptr && marker->first_position)
            terms.wanted = {0, queue, {*marker->first_position, task.position.load(std::memory_order_relaxed)}};
    }
    const Observed observed{graph, &task};
    Wait wait{graph, terms};
    wait.mark(task, first_marks);
    return wait.until(task, state, timeout);
}

bool await_for(Task& task, Duration timeout) {
    if (task.state() == State::done) return true;
    if (timeout <= Duration::zero()) {
        // The caller may wait next, and would find that another thread has taken what it launched here.
        TaskGraph::of(task).poll();
        return task.state() == State::done;
    }
    return Wait{TaskGraph::of(task), {.helps = false, .refuses_deadlock = false}}.until(task, State::done, timeout);
}

void await_queue(TaskGraph& graph, TaskQueue& queue) {
    for (const Frame* frame = Frame::innermost(); frame != nullptr; frame = frame->outer) {
        if (frame->task.queue.load(std::memory_order_relaxed) != &queue) continue;
        throw Deadlock("queue.wait() could never end inside " + frame->task.description() + " of that same queue");
    }
    const Positions positions = Positions::before(queue.end_position());
    const Observed observed{graph, nullptr};
    TaskPin last = queue.last_unfinished(positions);
    if (!last) return;
    Wait wait{graph,
              {.wanted = {0, &queue, positions}, .is_frugal = queue.is_frugal(), .is_urgent = queue.is_urgent()}};
    for (; last; last = queue.last_unfinished(positions)) wait.until(*last, State::done);
}

void poll_until(TaskGraph& graph, const std::function<bool()>& is_done) {
    if (!is_done()) Wait{graph, {.helps = false}}.until(is_done);
    Agenda::run();
}

void await_all(TaskGraph& graph, const std::function<bool(Task&)>& counts, const Obstacles& obstacles) noexcept {
    const auto finish = [&](Task& task) {
        Wait{graph, {.wanted = {.is_all = true}, .refuses_deadlock = false}}.until(task, State::done);
    };
    // Tasks that are waited for make more, which may be missed once.
    for (bool has_changed = true; has_changed;) {
        try {
            const std::uint64_t before = graph.pool().taken();
            std::vector<TaskPin> tasks;
            graph.pool().visit_unfinished([&](TaskPin task) {
                if (counts(*task)) tasks.push_back(std::move(task));
            });
            const bool may_be_blocked = obstacles.include_signals || TaskGraph::host_uses() > 0;
            const std::vector<Blockage> blockages =
                may_be_blocked ? find_blockages(tasks, obstacles) : std::vector<Blockage>{};
            bool has_waited = false;
            for (std::size_t index = 0; index < tasks.size(); ++index) {
                if (may_be_blocked && blockages[index].is_blocked) continue;
                finish(*std::exchange(tasks[index], {}));
                has_waited = true;
            }
            has_changed = has_waited || (!obstacles.include_signals && graph.pool().taken() != before);
        } catch (const std::exception&) {  // There is no memory, or no thread, until some tasks have finished.
            graph.poll({});
            std::this_thread::sleep_for(longest_poll);
        }
    }
}

void slow_down(TaskGraph& graph, TaskQueue& queue, TaskRef overdue) noexcept {
    const TaskPin task = overdue.pin();
    if (!task) return;
    try {
        Wait wait{graph, {.helps = false, .refuses_deadlock = false}};
        std::size_t least_backlog = std::numeric_limits<std::size_t>::max();
        for (Duration stalled{}; !wait.until(*task, State::done, patience_while_idle);) {
            const std::size_t backlog = queue.excess_backlog();
            if (backlog == 0) return;
            stalled = backlog < std::exchange(least_backlog, std::min(least_backlog, backlog))
                          ? Duration{}
                          : stalled + patience_while_idle;
            const bool is_busy = graph.workers().at_work() > 0 || graph.executor().needs_polling();
            if (stalled >= (is_busy ? patience_while_busy : patience_while_idle)) return queue.grant_allowance();
        }
    } catch (const std::exception&) {
        queue.grant_allowance();
    }
}

}  // namespace tandem::detail
