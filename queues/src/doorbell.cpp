#include <tandem/queues/doorbell.hpp>

#include <algorithm>

namespace tandem {

void Doorbell::wake() {
    // Notifies under the lock, since the consumer may destroy the bell as soon as it has woken.
    const std::lock_guard lock{mutex_};
    woken_ = true;
    wakeup_.notify_one();
}

void Doorbell::doze(Duration timeout) {
    // A deadline of now + `forever` would overflow.
    constexpr Duration longest = std::chrono::hours{24};
    std::unique_lock lock{mutex_};
    wakeup_.wait_for(lock, std::min(timeout, longest), [&] { return woken_; });
    woken_ = false;
}

}  // namespace tandem
