#include <tandem/queues/backoff.hpp>
#include <tandem/tasks/poller.hpp>

#include <algorithm>
#include <chrono>
#include <utility>

namespace tandem::detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// After activity, it stays up this long if no other thread is at work: more is likely, and a wake-up costs as much.
constexpr auto awake_time = 50us;
/// While work keeps coming it dozes, deaf to the doorbell, so that submitting makes no system call. A kernel that no
/// other thread notices starts at most about this much later.
constexpr auto doze_time = 100us;
/// It polls a long kernel at this part of the time that has passed, within the limits below.
constexpr int sleep_divisor = 8;
constexpr Clock::duration shortest_polling_sleep = 50us;
constexpr Clock::duration longest_polling_sleep = 1ms;
/// The records of a burst are given back once only a few tasks have been made for this long.
constexpr auto trim_delay = 200ms;
constexpr std::uint64_t few_tasks = 1000;

}  // namespace

Poller::~Poller() {
    is_stopping_.store(true, std::memory_order_relaxed);
    graph_.doorbell().wake();
    thread_.join();
}

void Poller::run() {
    Doorbell& doorbell = graph_.doorbell();
    Executor& executor = graph_.executor();
    std::uint64_t progress = 0;
    Clock::time_point last_active;
    while (!is_stopping_.load(std::memory_order_relaxed)) {
        const bool had_waiter = graph_.had_waiter();
        if (had_waiter || graph_.has_news() || executor.completions() != progress) last_active = Clock::now();
        progress = executor.completions();
        // A thread that submits and then waits has the tasks in its own cache, and launches them sooner than this one.
        if (had_waiter) {
            doorbell.doze(doze_time);
            continue;
        }
        if (graph_.has_news() || executor.needs_polling()) graph_.poll({});

        const Clock::duration quiet = Clock::now() - last_active;
        const Workers& workers = graph_.workers();
        if (quiet < awake_time && workers.at_work() + workers.looking() == 0) {
            Backoff::give_way(quiet);
        } else if (quiet < doze_time) {
            doorbell.doze(doze_time);
        } else if (executor.needs_polling()) {
            doorbell.sleep(std::clamp(quiet / sleep_divisor, shortest_polling_sleep, longest_polling_sleep),
                           [&] { return graph_.has_news(); });
        } else {
            sleep_while_idle();
            last_active = Clock::now() - awake_time;  // Whoever rang may have taken the work already, and bring more.
        }
    }
}

void Poller::sleep_while_idle() {
    const auto is_needed = [&] { return graph_.has_news() || graph_.executor().needs_polling(); };
    TaskPool& pool = graph_.pool();
    if (!pool.is_large()) return graph_.doorbell().sleep(Doorbell::forever, is_needed);
    graph_.doorbell().sleep(trim_delay, is_needed);
    const Clock::time_point now = Clock::now();
    if (now - counted_at_ < trim_delay) return;
    counted_at_ = now;
    const std::uint64_t before = std::exchange(tasks_counted_, pool.taken());
    if (tasks_counted_ - before < few_tasks) pool.trim();
}

}  // namespace tandem::detail
