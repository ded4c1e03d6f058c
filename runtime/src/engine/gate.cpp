#include "engine/gate.hpp"

namespace tandem::detail {

class Gate::Watcher final : public Signal::Watcher {
public:
    Watcher(std::weak_ptr<Gate> gate, const Task* task) : gate_(std::move(gate)), task_(task) {}

    void met(Signal::Value /*value*/) override {
        // Whoever completes the task, or holds its event, keeps the record alive for this call.
        if (const auto gate = gate_.lock()) gate->arrive(task_ != nullptr ? task_->failure : nullptr, false);
    }

    void abandoned() override {
        if (const auto gate = gate_.lock()) gate->arrive(nullptr, true);
    }

private:
    std::weak_ptr<Gate> gate_;
    const Task* task_;
};

std::shared_ptr<Gate::Watcher> Gate::add_watcher(const Task* task) {
    const std::lock_guard lock{mutex_};
    return watchers_.emplace_back(std::make_shared<Watcher>(weak_from_this(), task));
}

void Gate::add(const Signal& signal) {
    signal.watch(Condition::equal, 0, add_watcher(nullptr));
}

void Gate::add(const Task& task) {
    task.progress.watch(Level::completed, add_watcher(&task));
}

void Gate::arrive(const SharedFailure& failure, bool signal_destroyed) {
    const std::lock_guard lock{mutex_};
    if (is_open()) return;
    ++arrived_;
    if (!failure_) failure_ = failure;
    signal_destroyed_ |= signal_destroyed;
    if (!is_open()) return;
    mailbox_->post({Mailbox::Letter::News::gate_opened, &task_, nullptr});
    mailbox_->doorbell().ring();
}

Gate::Outcome Gate::outcome() const {
    const std::lock_guard lock{mutex_};
    return {is_open(), failure_, signal_destroyed_};
}

}  // namespace tandem::detail
