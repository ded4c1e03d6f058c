#include "engine/dispatcher.hpp"

#include "engine/engine.hpp"

#include <algorithm>
#include <chrono>

namespace tandem::detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// After activity, it stays up this long if no other thread is watching: more work is likely, and a wake-up costs as
/// much.
constexpr auto linger_time = 50us;
/// While work keeps coming it dozes, deaf to the doorbell, so that submitting makes no system call. Work that no other
/// thread notices starts at most about this much later.
constexpr auto doze_time = 100us;
/// It polls a long kernel at this part of the time that has passed, within the limits below.
constexpr int sleep_divisor = 8;
constexpr Clock::duration shortest_polling_sleep = 50us;
constexpr Clock::duration longest_polling_sleep = 1ms;

}  // namespace

Dispatcher::~Dispatcher() {
    stopping_.store(true, std::memory_order_relaxed);
    engine_.mailbox()->doorbell().wake();
    thread_.join();
}

void Dispatcher::run() {
    Doorbell& doorbell = engine_.mailbox()->doorbell();
    std::uint64_t activity = 0;
    Clock::time_point last_active;
    while (!stopping_.load(std::memory_order_relaxed)) {
        // A thread that submits and then waits has the tasks in its own cache, and launches them sooner than this one
        // would.
        if (engine_.was_watched()) {
            doorbell.doze(doze_time);
            continue;
        }
        engine_.try_turn();
        engine_.cpu().recruit();

        const Clock::time_point now = Clock::now();
        if (const std::uint64_t latest = engine_.activity(); latest != activity) {
            activity = latest;
            last_active = now;
        }
        const Clock::duration quiet = now - last_active;

        if (quiet < linger_time && engine_.cpu().is_idle()) {
            std::this_thread::yield();
        } else if (quiet < doze_time || engine_.has_news()) {
            doorbell.doze(doze_time);
        } else if (engine_.is_polling()) {
            doorbell.sleep(std::clamp(quiet / sleep_divisor, shortest_polling_sleep, longest_polling_sleep),
                           [&] { return engine_.has_news(); });
        } else {
            doorbell.sleep(Doorbell::forever, [&] { return engine_.has_news() || engine_.is_polling(); });
        }
    }
}

}  // namespace tandem::detail
