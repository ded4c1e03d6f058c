#include <tandem/runtime/queue.hpp>
#include <tandem/runtime/runtime.hpp>

#include "engine/dependencies.hpp"
#include "engine/waiting.hpp"
#include "graph/graph_state.hpp"

namespace tandem {
namespace {

using detail::Engine;
using detail::QueueState;

/// Waits for all that is on the queue. Throws Deadlock.
void await_all(const std::shared_ptr<Engine>& engine, QueueState& queue) {
    detail::visit_running([&](const detail::Task& running) {
        if (running.queue != &queue) return;
        throw detail::Deadlock("queue.wait() could never end inside " + running.description() + " of that same queue");
    });
    const detail::TaskHandle marker{engine, &engine->tasks().take()};
    marker.task().queue = &queue;
    detail::admit_and_await(marker.task(), {.barrier = true}, detail::Level::completed);
}

/// Throws UsageError unless the runtime has that accelerator.
detail::Accelerator& accelerator(const Engine::Lock& lock, DeviceId device) {
    if (device <= cpu_device || device >= lock.devices().next_id())
        throw UsageError("the runtime has no accelerator " + std::to_string(device));
    return lock.memory().allocator().device(device);
}

detail::ResidentStream* find_resident_stream(Engine& engine, const ResidentKernels& kernels) {
    if (kernels.code == nullptr) return nullptr;
    if (kernels.units < 1) throw UsageError("a resident queue needs 1 unit or more");
    engine.await_devices();
    const Engine::Lock lock{engine};
    const DeviceSet accelerators = lock.devices().working().without(cpu_device);
    if (!kernels.device && accelerators.empty()) return nullptr;
    const DeviceId device = kernels.device ? accelerator(lock, *kernels.device).id() : *accelerators.begin();
    return lock.executor().chunks().resident_stream(device, *kernels.code, kernels.units);
}

/// Makes one of the runtime's streams wait for a mark.
struct FollowStream {
    std::unique_ptr<detail::StreamMark> mark;

    void native(const NativeStream& stream, const Chunk& /*chunk*/) const { mark->hold(stream.handle<void*>()); }
};

}  // namespace

Queue::Queue(Runtime& runtime, const QueueOptions& options)
    : engine_(std::make_shared<std::shared_ptr<Engine>>(runtime.engine()), runtime.engine().get()) {
    engine_->check_process();
    const Objective objective = options.objective.value_or(engine_->objective());
    detail::validate(objective);
    if (detail::weighs_power(objective)) engine_->power_monitor().watch_energy();
    detail::ResidentStream* resident_stream = find_resident_stream(*engine_, options.resident);
    const Engine::Lock lock{*engine_};
    state_ = &lock.intake().open(options.capacity, options.ring_memory, engine_->mailbox()->doorbell());
    state_->is_urgent = options.priority == Priority::high;
    state_->resident_code = options.resident.code;
    state_->resident_stream = resident_stream;
    state_->objective = objective;
}

Queue::Queue(Queue&& other) noexcept
    : engine_(std::move(other.engine_)), state_(std::exchange(other.state_, nullptr)) {}

Queue& Queue::operator=(Queue other) noexcept {
    std::swap(engine_, other.engine_);
    std::swap(state_, other.state_);
    return *this;
}

Queue::~Queue() {
    if (state_ == nullptr || engine_->is_inherited()) return;
    try {
        await_all(engine_, *state_);
    } catch (const detail::Deadlock&) {
        // The work goes on without its queue.
    }
    const Engine::Lock lock{*engine_};
    lock.catch_up(*state_);
    lock.intake().close(*state_);
}

QueueState& Queue::state() const {
    if (state_ == nullptr) throw UsageError("this queue has been moved from");
    engine_->check_process();
    return *state_;
}

detail::Submission Queue::begin(PacketType type) {
    return {engine_, &state(), type};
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

Event Queue::replay(Graph& graph, std::span<const Event> after) {
    return graph.state().replay(engine_, state(), after);
}

Event Queue::follow_stream(void* stream, DeviceId device) {
    state();
    engine_->await_devices();
    const detail::Accelerator& gpu = accelerator(Engine::Lock{*engine_}, device);
    return dispatch(Grid{1}, FollowStream{gpu.mark(stream)}, on({device}), named("the application's stream"));
}

void Queue::cancel() {
    QueueState& queue = state();
    const Engine::Lock lock{*engine_};
    lock.catch_up(queue);
    for (detail::Task* task : detail::find_tasks_of(queue, lock.new_wait())) lock.executor().cancel(*task);
}

void Queue::wait() {
    await_all(engine_, state());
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
