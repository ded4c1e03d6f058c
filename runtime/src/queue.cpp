#include <tandem/runtime/queue.hpp>
#include <tandem/runtime/runtime.hpp>

#include "engine/waiting.hpp"

namespace tandem {
namespace {

using detail::Engine;
using detail::QueueState;

/// Waits for all that is on the queue. Throws Deadlock.
void drain(const std::shared_ptr<Engine>& engine, QueueState& queue) {
    detail::visit_running([&](const detail::Task& running) {
        if (running.queue != &queue) return;
        throw detail::Deadlock("queue.wait() could never end inside " + running.description() + " of that same queue");
    });
    const detail::TaskHandle marker{engine, &engine->tasks().take()};
    marker.task().queue = &queue;
    detail::admit_and_await(marker.task(), {.barrier = true}, detail::task_completed);
}

}  // namespace

Queue::Queue(Runtime& runtime, const QueueOptions& options)
    : engine_(runtime.engine()),
      state_(&Engine::Lock{*engine_}.intake().open(options.capacity, options.ring_memory,
                                                   engine_->mailbox()->doorbell())) {}

Queue::Queue(Queue&& other) noexcept
    : engine_(std::move(other.engine_)), state_(std::exchange(other.state_, nullptr)) {}

Queue& Queue::operator=(Queue other) noexcept {
    std::swap(engine_, other.engine_);
    std::swap(state_, other.state_);
    return *this;
}

Queue::~Queue() {
    if (state_ == nullptr) return;
    try {
        drain(engine_, *state_);
    } catch (const detail::Deadlock&) {
        // The work goes on without its queue.
    }
    const Engine::Lock lock{*engine_};
    lock.catch_up();
    lock.intake().close(*state_);
}

QueueState& Queue::state() const {
    if (state_ == nullptr) throw UsageError("this queue has been moved from");
    return *state_;
}

detail::Submission Queue::begin(PacketType type) {
    return {engine_, state(), type};
}

Event Queue::barrier(PacketType type, const std::vector<Dependency>& dependencies) {
    detail::Submission submission = begin(type);
    for (const Dependency& dependency : dependencies) dependency.apply(submission);
    return submission.commit();
}

Event Queue::barrier_and(const std::vector<Dependency>& dependencies) {
    return barrier(PacketType::barrier_and, dependencies);
}

Event Queue::barrier_or(const std::vector<Dependency>& dependencies) {
    if (dependencies.empty()) throw UsageError("a barrier-OR without dependencies would never end");
    return barrier(PacketType::barrier_or, dependencies);
}

void Queue::wait() {
    drain(engine_, state());
    detail::SharedFailure failure;
    {
        const Engine::Lock lock{*engine_};
        std::deque<detail::SharedFailure>& failures = state_->failures;
        for (; !failures.empty() && !failure; failures.pop_front()) {
            if (!failures.front()->observed()) failure = failures.front();
        }
    }
    if (failure) failure->rethrow();
}

}  // namespace tandem
