#include <tandem/devices/device.hpp>
#include <tandem/engine/gpu_starter.hpp>

namespace tandem::detail {

void GpuStarter::prepare(std::function<void()> start, bool has_portable) {
    start_ = std::move(start);
    has_portable_ = has_portable;
    state_.store(undecided);
}

void GpuStarter::begin(std::optional<Prospect> ahead) {
    const std::lock_guard lock{mutex_};
    if (!is_undecided()) return;
    if (ahead) cpu_share_ = cpu_share_during_start(*ahead);
    thread_ = std::jthread{[this, ahead] {
        Start& start = record_.emplace(Start{.begin_time = now_seconds(), .ahead = ahead});
        try {
            start_();
        } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): not even the reason could be noted.
        }
        start.end_time = now_seconds();
        state_.store(over);
    }};
    state_.compare_exchange(undecided, starting);
}

void GpuStarter::await() {
    if (state_.load() == over) return;
    begin(std::nullopt);
    state_.wait(Condition::equal, over);
}

void GpuStarter::stop() {
    is_wanted_.store(false, std::memory_order_relaxed);
    const std::lock_guard lock{mutex_};
    state_.compare_exchange(undecided, over);
    if (thread_.joinable()) thread_.join();
}

}  // namespace tandem::detail
