#include <tandem/runtime/queue.hpp>
#include <tandem/runtime/runtime.hpp>
#include <tandem/tasks/waiting.hpp>

#include "graph/graph_state.hpp"
#include "instance.hpp"

#include <ranges>

namespace tandem {
namespace {

using detail::Engine;

/// Throws UsageError unless the runtime has that accelerator.
detail::Lane& lane_of(Engine& engine, DeviceId device) {
    if (device <= cpu_device || device >= engine.devices.next_id())
        throw UsageError("the runtime has no accelerator " + std::to_string(device));
    return engine.lane(device);
}

detail::ResidentStream* find_resident_stream(Engine& engine, const ResidentKernels& kernels) {
    if (kernels.code == nullptr) return nullptr;
    if (kernels.units < 1) throw UsageError("a resident queue needs 1 unit or more");
    engine.await_devices();
    const DeviceSet accelerators = engine.devices.working().without(cpu_device);
    if (!kernels.device && accelerators.empty()) return nullptr;
    return lane_of(engine, kernels.device ? *kernels.device : *accelerators.begin())
        .resident_stream(*kernels.code, kernels.units);
}

/// Makes one of the runtime's streams wait for a mark.
struct FollowStream {
    std::unique_ptr<detail::StreamMark> mark;

    void native(const NativeStream& stream, const Chunk& /*chunk*/) const { mark->hold(stream.handle<void*>()); }
};

}  // namespace

Queue::Queue(Runtime& runtime, const QueueOptions& options)
    : engine_(std::make_shared<std::shared_ptr<Engine>>(runtime.engine()), &runtime.instance().engine) {
    const Objective objective = options.objective.value_or(runtime.objective());
    detail::validate(objective);
    if (detail::weighs_power(objective)) runtime.instance().power_monitor.watch_energy();
    const detail::QueueSettings settings{objective, options.resident.code,
                                         find_resident_stream(*engine_, options.resident)};
    state_ = &engine_->graph.intake().open(options.capacity, options.ring_memory,
                                           {.is_urgent = options.priority == Priority::high,
                                            .is_frugal = detail::weighs_power(objective),
                                            .settings = std::make_shared<detail::QueueSettings>(settings)});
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
        detail::await_queue(engine_->graph, *state_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the work goes on without its queue.
    }
    engine_->graph.intake().close(*state_);
    detail::Agenda::run();
}

detail::TaskQueue& Queue::state() const {
    if (state_ == nullptr) throw UsageError("this queue has been moved from");
    engine_->check_process();
    return *state_;
}

detail::Submission Queue::begin(PacketType type, std::size_t accesses) {
    return {engine_, &state(), type, accesses};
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
    const detail::Accelerator& gpu = lane_of(*engine_, device).device();
    return dispatch(Grid{1}, FollowStream{gpu.mark(stream)}, on({device}), named("the application's stream"));
}

void Queue::cancel() {
    // The newest first, so that the end of one does not let another start.
    const std::vector<detail::TaskPin> tasks = state().all_unfinished();
    for (const detail::TaskPin& task : tasks | std::views::reverse) {
        if (!task->is<detail::Marker>()) engine_->graph.cancel(*task);
    }
}

void Queue::wait() {
    detail::TaskQueue& queue = state();
    detail::await_queue(engine_->graph, queue);
    if (const detail::SharedFailure failure = queue.take_failure()) failure->rethrow();
}

}  // namespace tandem
