#include <tandem/queues/doorbell.hpp>
#include <tandem/queues/error.hpp>
#include <tandem/queues/signal.hpp>

namespace tandem {
namespace {

bool holds(Condition condition, Signal::Value value, Signal::Value compared) {
    switch (condition) {
        case Condition::equal: return value == compared;
        case Condition::not_equal: return value != compared;
        case Condition::less: return value < compared;
        case Condition::greater_or_equal: return value >= compared;
    }
    return false;
}

class BlockedThread final : public Signal::Watcher {
public:
    void met(Signal::Value value) override { end(value); }
    void abandoned() override { end(std::nullopt); }

    std::optional<Signal::Value> block(std::chrono::nanoseconds timeout) {
        const auto start = std::chrono::steady_clock::now();
        while (!ended_.load(std::memory_order_acquire)) {
            const auto waited = std::chrono::steady_clock::now() - start;
            if (waited >= timeout) return std::nullopt;
            doorbell_.doze(timeout - waited);
        }
        if (!value_) throw Error("a signal was destroyed while a thread waited on it");
        return value_;
    }

private:
    void end(std::optional<Signal::Value> value) {
        value_ = value;
        ended_.store(true, std::memory_order_release);  // Publishes value_ to block().
        doorbell_.wake();
    }

    std::optional<Signal::Value> value_;
    std::atomic<bool> ended_{false};
    Doorbell doorbell_;
};

}  // namespace

void detail::SignalLink::decrement() {
    const std::lock_guard lock{mutex_};
    if (signal_ != nullptr) signal_->subtract(1);
}

void detail::SignalLink::cut() {
    const std::lock_guard lock{mutex_};
    signal_ = nullptr;
}

std::shared_ptr<detail::SignalLink> Signal::link() {
    const std::lock_guard lock{mutex_};
    if (!link_) link_ = std::make_shared<detail::SignalLink>(*this);
    return link_;
}

Signal::~Signal() {
    if (link_) link_->cut();
    // Also waits for the change that a waiter has just seen to let go of the signal.
    const std::lock_guard lock{mutex_};
    for (const Watch& watch : watches_) {
        if (const auto watcher = watch.watcher.lock()) watcher->abandoned();
    }
}

template <class Function>
Signal::Value Signal::change(Function new_value) {
    const std::lock_guard lock{mutex_};
    const Value before = value_.load(std::memory_order_relaxed);
    const auto after = static_cast<Value>(new_value(before));
    value_.store(after, std::memory_order_release);
    std::erase_if(watches_, [&](const Watch& watch) {
        if (!holds(watch.condition, after, watch.compared)) return false;
        if (const auto watcher = watch.watcher.lock()) watcher->met(after);
        return true;
    });
    return before;
}

Signal::Value Signal::exchange(Value value) {
    return change([=](Value) { return value; });
}

Signal::Value Signal::compare_exchange(Value expected, Value value) {
    return change([=](Value before) { return before == expected ? value : before; });
}

Signal::Value Signal::add(Value amount) {
    return change([=](Value before) { return static_cast<std::uint64_t>(before) + amount; });
}

Signal::Value Signal::subtract(Value amount) {
    return change([=](Value before) { return static_cast<std::uint64_t>(before) - amount; });
}

Signal::Value Signal::wait(Condition condition, Value compared) const {
    return wait_for(condition, compared, Doorbell::forever).value();
}

std::optional<Signal::Value> Signal::wait_for(Condition condition, Value compared,
                                              std::chrono::nanoseconds timeout) const {
    if (const Value value = load(); holds(condition, value, compared)) return value;
    const auto thread = std::make_shared<BlockedThread>();
    watch(condition, compared, thread);
    return thread->block(timeout);
}

void Signal::watch(Condition condition, Value compared, const std::shared_ptr<Watcher>& watcher) const {
    const std::lock_guard lock{mutex_};
    if (const Value value = load(); holds(condition, value, compared)) return watcher->met(value);
    // Sweeping out cancelled waits only when the vector would grow keeps a watch O(1) on average.
    if (watches_.size() == watches_.capacity()) {
        std::erase_if(watches_, [](const Watch& watch) { return watch.watcher.expired(); });
    }
    watches_.push_back({condition, compared, watcher});
}

}  // namespace tandem
