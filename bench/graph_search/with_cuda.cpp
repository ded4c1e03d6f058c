#include "with_cuda.hpp"

#include <stdexcept>
#include <utility>

#ifdef __CUDACC__
#include "../cuda_plumbing.hpp"
#endif

namespace tandem::bench {

using namespace graph_search;

#ifdef __CUDACC__

namespace {

constexpr int block_size = 128;

__global__ void start(int source, int* levels, int* queue, int* tail) {
    levels[source] = 0;
    queue[0] = source;
    *tail = 1;
}

/// A node enters the queue once, so the frontiers lie in it one after the other, and `tail` is never cleared.
__global__ void expand(int first, int last, int level, const int* __restrict__ starts,
                       const int* __restrict__ neighbours, int* __restrict__ levels, int* __restrict__ queue,
                       int* __restrict__ tail) {
    const int i = first + blockIdx.x * block_size + threadIdx.x;
    if (i >= last) return;
    const int node = queue[i];
    for (int edge = starts[node], end = starts[node + 1]; edge < end; ++edge) {
        const int neighbour = neighbours[edge];
        // The plain load spares most atomics; a stale value only costs one. The compiler joins a warp's additions.
        if (levels[neighbour] == unreached && atomicCAS(&levels[neighbour], unreached, level) == unreached)
            queue[atomicAdd(tail, 1)] = neighbour;
    }
}

}  // namespace

struct SearchWithCuda::State {
    int nodes;
    cuda::Stream stream = {};
    cuda::DeviceArray<int> starts = {}, neighbours = {};
    cuda::DeviceArray<int> levels = cuda::device_array<int>(nodes);
    cuda::DeviceArray<int> queue = cuda::device_array<int>(nodes);
    cuda::DeviceArray<int> tail = cuda::device_array<int>(1);
    cuda::PinnedArray<int> host_tail = cuda::pinned_array<int>(1);
};

SearchWithCuda::SearchWithCuda(const Graph& graph) : state_{new State{graph.nodes()}} {
    state_->starts = state_->stream.upload(graph.starts);
    state_->neighbours = state_->stream.upload(graph.neighbours);
}

void SearchWithCuda::run(int source) {
    const auto& [nodes, stream, starts, neighbours, levels, queue, tail, host_tail] = *state_;
    static_assert(unreached == -1, "the levels are reset by bytes");
    cuda::check(cudaMemsetAsync(levels.get(), 0xff, nodes * sizeof(int), stream.get()));
    start<<<1, 1, 0, stream.get()>>>(source, levels.get(), queue.get(), tail.get());
    for (int level = 1, first = 0, last = 1; first < last; ++level) {
        const int blocks = (last - first + block_size - 1) / block_size;
        expand<<<blocks, block_size, 0, stream.get()>>>(first, last, level, starts.get(), neighbours.get(),
                                                        levels.get(), queue.get(), tail.get());
        cuda::check(cudaMemcpyAsync(host_tail.get(), tail.get(), sizeof(int), cudaMemcpyDeviceToHost, stream.get()));
        stream.synchronize();
        first = std::exchange(last, host_tail[0]);
    }
}

std::vector<int> SearchWithCuda::levels() const {
    return state_->stream.download(state_->levels, state_->nodes);
}

#else

struct SearchWithCuda::State {};

SearchWithCuda::SearchWithCuda(const Graph& /*graph*/) {
    throw std::runtime_error("this build has no CUDA back end");
}

void SearchWithCuda::run(int /*source*/) {}

std::vector<int> SearchWithCuda::levels() const {
    return {};
}

#endif

SearchWithCuda::~SearchWithCuda() = default;

}  // namespace tandem::bench
