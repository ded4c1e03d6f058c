#include <tandem/tasks/gate.hpp>

namespace tandem::detail {

class Gate::SignalWatcher final : public Signal::Watcher {
public:
    explicit SignalWatcher(std::weak_ptr<Gate> gate) : gate_(std::move(gate)) {}

    void met(Signal::Value /*value*/) override { arrive(false); }
    void abandoned() override { arrive(true); }

private:
    void arrive(bool is_lost) const {
        if (const auto gate = gate_.lock()) gate->arrive(nullptr, true, is_lost);
    }

    std::weak_ptr<Gate> gate_;
};

void Gate::add(const Signal& signal) {
    const auto watcher = std::make_shared<SignalWatcher>(weak_from_this());
    {
        const std::lock_guard lock{mutex_};
        signals_.push_back(watcher);
        ++expected_;
    }
    signal.watch(Condition::equal, 0, watcher);
}

void Gate::add(Awaited awaited, Watchers& watchers) {
    std::unique_lock lock{mutex_};
    EventWatcher& watcher = events_.emplace_back(*this, std::move(awaited), watchers);
    ++expected_;
    lock.unlock();
    watchers.add(watcher);
}

void Gate::arrive(const SharedFailure& failure, bool is_signal, bool is_lost) {
    const std::lock_guard lock{mutex_};
    if (phase_ == Phase::open || is_met()) return;
    ++arrived_;
    arrived_signals_ += is_signal ? 1 : 0;
    if (!failure_) failure_ = failure;
    has_lost_signal_ |= is_lost;
    if (phase_ == Phase::armed && is_met()) open();
}

void Gate::arm() {
    const std::lock_guard lock{mutex_};
    if (phase_ == Phase::open) return;
    phase_ = Phase::armed;
    if (is_met()) open();
}

void Gate::force_open() {
    const std::lock_guard lock{mutex_};
    if (phase_ != Phase::open) open();
}

void Gate::open() {
    phase_ = Phase::open;
    inbox_->post(shared_from_this());
}

void Gate::close() {
    std::list<EventWatcher> events;
    {
        const std::lock_guard lock{mutex_};
        phase_ = Phase::open;
        events.swap(events_);
    }
    for (EventWatcher& watcher : events) watcher.watchers.remove(watcher);
}

SharedFailure Gate::take_failure() {
    const std::lock_guard lock{mutex_};
    return std::move(failure_);
}

Gate::Unmet Gate::unmet() const {
    const std::lock_guard lock{mutex_};
    if (phase_ == Phase::open) return {Opens::on_all, {}, false};
    Unmet unmet{opens_, {}, arrived_signals_ < signals_.size()};
    for (const EventWatcher& watcher : events_)
        unmet.tasks.push_back({watcher.awaited.runtime, watcher.task.pin_any()});
    return unmet;
}

void GateInbox::post(std::shared_ptr<Gate> gate) {
    {
        const std::lock_guard lock{mutex_};
        Gate* const added = gate.get();
        (first_ ? last_->next_ : first_) = std::move(gate);
        last_ = added;
        has_any_ = true;
    }
    doorbell.ring();
}

std::shared_ptr<Gate> GateInbox::take() {
    if (!has_any()) return nullptr;
    const std::lock_guard lock{mutex_};
    std::shared_ptr<Gate> gate = first_;
    if (gate) first_ = std::move(gate->next_);
    has_any_ = first_ != nullptr;
    return gate;
}

}  // namespace tandem::detail
