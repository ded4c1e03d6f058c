#include <tandem/queues/backoff.hpp>

#include <atomic>
#include <thread>

namespace tandem::detail {
namespace {

using namespace std::chrono_literals;

/// A thread that has the core for this long does not give it back by itself.
constexpr auto least_time_slice = 500us;
/// The machine then counts as crowded for so many times as long, which bounds what finding that out costs.
constexpr int crowded_factor = 50;

/// Relaxed: it only paces polling.
std::atomic<Backoff::Clock::rep> crowded_until_ticks{0};

}  // namespace

void Backoff::give_way(Clock::duration waited) {
    const Clock::time_point before = Clock::now();
    if (waited < least_time_slice &&
        before.time_since_epoch().count() < crowded_until_ticks.load(std::memory_order_relaxed))
        return;
    std::this_thread::yield();
    if (const Clock::duration lost = Clock::now() - before; lost >= least_time_slice)
        crowded_until_ticks.store((before + crowded_factor * lost).time_since_epoch().count(),
                                  std::memory_order_relaxed);
}

}  // namespace tandem::detail
