// The examples of docs/reference/kernels.md.

#include "kernels.hpp"

#include <tandem/devices/jpeg_engines.hpp>

#include <cmath>

namespace kernel_examples {

// Shows: Group, GroupItem, precomputed
// For Grid{n}.workgroup(256).scratch(1024), where 256 divides n.
struct ReverseTiles {
    TANDEM_KERNEL void operator()(Group<1>& group, View<float> x) const {
        float* tile = precomputed(group.scratch<float>(256));
        group.for_each_item([&](GroupItem<1> item) { tile[item.rank()] = x[item]; });
        group.for_each_item([&](GroupItem<1> item) { x[item] = tile[255 - item.rank()]; });
    }
};

// Shows: PerItem
// Within each workgroup, replaces an element by its difference from the one before.
struct Differences {
    TANDEM_KERNEL void operator()(Group<1>& group, View<int> x) const {
        PerItem<int> before;
        group.for_each_item([&](GroupItem<1> item) { before[item] = item.rank() > 0 ? x[item[0] - 1] : 0; });
        group.for_each_item([&](GroupItem<1> item) { x[item] -= before[item]; });
    }
};

// Shows: Warp, PerLane
// For a grid of whole workgroups.
struct CentreWarps {
    TANDEM_KERNEL void operator()(Group<1>& group, View<float> x) const {
        group.for_each_warp([&](const Warp& warp) {
            const PerLane<float> values = warp.map([&](int lane) { return x[group.origin(0) + warp.rank(lane)]; });
            const float mean = warp.sum(values) / warp.size();
            warp.for_each_lane([&](int lane) { x[group.origin(0) + warp.rank(lane)] = values[lane] - mean; });
        });
    }
};

// Shows: LaneMask, count_lanes, lanes_below, max_warp_size
// Packs the warp's positive values, and returns how many there are.
TANDEM_KERNEL int pack(const Warp& warp, const PerLane<float>& values, float (&packed)[max_warp_size]) {
    const LaneMask kept = warp.ballot(warp.map([&](int lane) { return values[lane] > 0; }));
    warp.for_each_lane([&](int lane) {
        if (values[lane] > 0) packed[count_lanes(kept & lanes_below(lane))] = values[lane];
    });
    return count_lanes(kept);
}

// Shows: first_lane
TANDEM_KERNEL int first_nonzero(const Warp& warp, const PerLane<int>& values) {
    const LaneMask found = warp.ballot(warp.map([&](int lane) { return values[lane] != 0; }));
    return found != 0 ? warp.shuffle(values, first_lane(found)) : 0;
}

// Shows: atomic_add, atomic_min, atomic_max, AtomicInteger
// For reads(ages, each), updates(counts) and updates(bounds).
struct Census {
    TANDEM_KERNEL void operator()(Item<1> i, View<const int> ages, View<int> counts, View<int> bounds) const {
        atomic_add(counts[ages[i]], 1);
        atomic_min(bounds[0], ages[i]);
        atomic_max(bounds[1], ages[i]);
    }
};

// Shows: atomic_or, atomic_and
TANDEM_KERNEL void set_bit(View<unsigned> words, Index bit, bool value) {
    const unsigned mask = 1u << (bit % 32);
    value ? atomic_or(words[bit / 32], mask) : atomic_and(words[bit / 32], ~mask);
}

// Shows: atomic_compare_exchange, AtomicValue
// A slot is free while it holds 0.
template <AtomicValue T>
TANDEM_KERNEL bool claim(T& slot, T key) {
    return atomic_compare_exchange(slot, 0, key) == 0;
}

// Shows: atomic_exchange, atomic_load
TANDEM_KERNEL void visit_once(int node, View<int> seen, Appender<int> frontier) {
    if (atomic_load(seen[node]) == 0 && atomic_exchange(seen[node], 1) == 0) frontier.push(node);
}

// Shows: Minimum, Maximum
// For reads(x, each), reduces(least, Minimum{}) and reduces(most, Maximum{}).
struct Extremes {
    TANDEM_KERNEL void operator()(Item<1> i, View<const float> x, Reducer<float, Minimum> least,
                                  Reducer<float, Maximum> most) const {
        least.add(x[i]);
        most.add(x[i]);
    }
};

// Shows: NativeStream
void enqueue_squares(void* stream, float* values, Index count, float* workspace);  // your own GPU code

struct Square {
    void native(const NativeStream& stream, const Chunk& chunk, View<float> x) const {
        enqueue_squares(stream.handle<void*>(), x.data(), chunk.size(), stream.temporary<float>(chunk.size()));
    }
};

// Shows: JpegEngines
struct DecodeGray {
    JpegEngines* engines;  // from JpegEngines::open(gpu)
    std::span<const std::uint8_t> file;
    Index width;

    void native(const NativeStream& stream, View<std::uint8_t> pixels) const {
        const JpegEngines::Picture picture{file, {pixels.data()}, {width}};
        engines->decode(stream, {&picture, 1});
    }
};

// Shows: TANDEM_INLINE, TANDEM_ON_GPU
TANDEM_INLINE float inverse_root(float value) {
#if TANDEM_ON_GPU
    return rsqrtf(value);
#else
    return 1 / std::sqrt(value);
#endif
}

// Shows: TANDEM_GPU_COMPILER, TANDEM_HIP
const char* kernels_of_this_file() {
    if (!TANDEM_GPU_COMPILER) return "CPU only";
    return TANDEM_HIP ? "CPU and HIP" : "CPU and CUDA";
}

// Shows: gpu_can_call
template <class Function>
struct Apply {
    static constexpr bool has_gpu_code = gpu_can_call<Function>;
    Function function;
    TANDEM_KERNEL void operator()(Item<1> i, View<float> x) const { x[i] = function(x[i]); }
};

// Shows: ViewList
struct AddAll {
    TANDEM_KERNEL void operator()(Item<1> i, ViewList<const float> terms, View<float> sum) const {
        for (Index term = 0; term < terms.size(); ++term) sum[i] += terms[term][i];
    }
};

// Shows: TANDEM_LAMBDA
void multiply(Queue& queue, Buffer<float>& x, float factor) {
    queue.dispatch(Grid{x.size()}, TANDEM_LAMBDA((Item<1> i, View<float> v) { v[i] *= factor; }), updates(x, each));
}

// Shows: KernelLambda
void shift(Queue& queue, Buffer<float>& x, float offset) {
    const KernelLambda add{[offset] TANDEM_KERNEL(Item<1> i, View<float> values) { values[i] += offset; }};
    queue.dispatch(Grid{x.size()}, add, updates(x, each));
}

}  // namespace kernel_examples
