#include "gpu/launch_batch.hpp"

#include <span>
#include <utility>

namespace tandem::detail::gpu {
namespace {

/// Making a graph costs about as much as it saves in this many launches.
constexpr int launches_without_graph = 4;
/// A program that has more does not repeat itself, or has moved on.
constexpr std::size_t most_sequences = 256;

}  // namespace

void LaunchBatch::Call::assign(const FunctionCall& call) {
    call_ = call;
    argument_bytes_.clear();
    for (std::size_t position = 0; position < call.arguments.sizes.size(); ++position) {
        const auto* bytes = static_cast<const std::byte*>(call.arguments.addresses[position]);
        argument_bytes_.insert(argument_bytes_.end(), bytes, bytes + call.arguments.sizes[position]);
    }
}

const FunctionCall& LaunchBatch::Call::get() {
    arguments_.clear();
    std::byte* next = argument_bytes_.data();
    for (const std::size_t size : call_.arguments.sizes) arguments_.push_back(std::exchange(next, next + size));
    call_.arguments.addresses = arguments_.data();
    return call_;
}

bool LaunchBatch::Call::has_parameters_of(const Call& other) const {
    return call_.blocks == other.call_.blocks && call_.block == other.call_.block &&
           argument_bytes_ == other.argument_bytes_;
}

void LaunchBatch::add(const FunctionCall& call) {
    if (calls_.size() == size()) calls_.emplace_back();
    calls_[size()].assign(call);
    functions_.push_back(call.function);
}

void LaunchBatch::launch() {
    if (functions_.empty()) return;
    // After a fault the engine takes back the memory of these calls.
    if (!card_.fault && !launch_as_graph(find_sequence())) {
        for (std::size_t index = 0; index < size() && !card_.fault; ++index)
            card_.succeeded(launch_function(calls_[index].get(), stream_));
    }
    functions_.clear();
}

LaunchBatch::Sequence& LaunchBatch::find_sequence() {
    if (const auto found = sequences_.find(functions_); found != sequences_.end()) return found->second;
    if (sequences_.size() == most_sequences) {
        std::erase_if(sequences_, [](const auto& entry) { return !entry.second.executable; });
        if (sequences_.size() > most_sequences / 2) sequences_.clear();
    }
    return sequences_[functions_];
}

/// False if the calls must be made one by one: the sequence is new, or the driver has no memory for its graph.
bool LaunchBatch::launch_as_graph(Sequence& sequence) {
    if (!sequence.executable && ++sequence.launches <= launches_without_graph) return false;
    Status status = sequence.executable ? update(sequence) : compile(sequence);
    if (status == success) status = TANDEM_GPU_API(GraphLaunch)(sequence.executable.get(), stream_);
    ignore(status);
    if (status != success) sequence = {};
    return status == success;
}

Status LaunchBatch::compile(Sequence& sequence) {
    GraphHandle graph = nullptr;
    Status status = TANDEM_GPU_API(GraphCreate)(&graph, 0);
    sequence.graph.reset(graph);
    sequence.nodes.resize(size());
    sequence.calls.assign(calls_.begin(), calls_.begin() + std::ssize(functions_));
    for (std::size_t index = 0; index < size() && status == success; ++index) {
        const auto after = std::span{sequence.nodes}.first(index).last(index > 0 ? 1 : 0);
        status = add_to_graph(&sequence.nodes[index], graph, after, calls_[index].get());
    }
    ExecutableHandle executable = nullptr;
    if (status == success) status = TANDEM_GPU_API(GraphInstantiateWithFlags)(&executable, graph, 0);
    sequence.executable.reset(executable);
    return status;
}

Status LaunchBatch::update(Sequence& sequence) {
    Status status = success;
    for (std::size_t index = 0; index < size() && status == success; ++index) {
        if (calls_[index].has_parameters_of(sequence.calls[index])) continue;
        sequence.calls[index] = calls_[index];
        status = change_in_graph(sequence.executable.get(), sequence.nodes[index], calls_[index].get());
    }
    return status;
}

}  // namespace tandem::detail::gpu
