// Runs `Kernel` on a GPU, in the blocks that devices/ launches for an item kernel. A reducer's last three words are
// where the blocks leave their totals, where a block keeps its bins in scratch memory or -1, and whether to go on from
// the totals that are there.

namespace tandem::detail {

extern __shared__ __attribute__((aligned(16))) char scratch[];

template <class Bits, class T, class Operation>
__device__ void swap_in(T& total, T value, Operation operation) {
    Bits* const word = reinterpret_cast<Bits*>(&total);
    for (Bits seen = *static_cast<volatile Bits*>(word);;) {
        const Bits expected = seen;
        const Bits wanted = bits_as<Bits>(operation(bits_as<T>(seen), value));
        if (wanted == expected || (seen = atomicCAS(word, expected, wanted)) == expected) return;
    }
}

/// Bins may lie in the host's memory, and PCIe adds only integers. An AMD GPU may drop what that does not carry.
template <class T>
constexpr bool adds_anywhere =
#if defined(__HIP_DEVICE_COMPILE__)
    !is_same<T, float> && !is_same<T, double>;
#else
    true;
#endif

template <bool IsInScratch = false, class T, class Operation>
__device__ void combine(T& total, T value, Operation operation) {
    constexpr bool has_instruction = is_same<Operation, Sum> && (IsInScratch || adds_anywhere<T>);
    if constexpr (!has_instruction && sizeof(T) == 4) {
        swap_in<uint32_t>(total, value, operation);
    } else if constexpr (!has_instruction) {
        swap_in<uint64_t>(total, value, operation);
    } else if constexpr (is_same<T, int64_t>) {
        atomicAdd(reinterpret_cast<uint64_t*>(&total), uint64_t(value));
    } else {
        atomicAdd(&total, value);
    }
}

template <class T, class Operation>
__device__ inline void add_to_bin(const Index* words, Index index, T value) {
    if (words[5] < 0) return combine(elements_at<T>(words[0])[index], value, Operation{});
    T& bin = reinterpret_cast<T*>(scratch + int(words[5]))[unsigned(index)];
    if constexpr (is_same<Operation, Sum> && sizeof(T) == 8 && !is_same<T, double>) {
        // Scratch memory has no addition for 64 bits, so the carry goes by itself.
        unsigned* const halves = reinterpret_cast<unsigned*>(&bin);
        const unsigned low = unsigned(value);
        const unsigned high = unsigned(uint64_t(value) >> 32) + (atomicAdd(halves, low) + low < low ? 1 : 0);
        if (high != 0) atomicAdd(halves + 1, high);
    } else {
        combine<true>(bin, value, Operation{});
    }
}

/// Every thread of the block gets the total.
template <class T, class Operation>
__device__ T combine_block(T value, Operation operation, Index* room) {
    T* const values = reinterpret_cast<T*>(room);
    __syncthreads();
    values[threadIdx.x] = value;
    for (unsigned count = blockDim.x; count > 1; count = (count + 1) / 2) {
        __syncthreads();
        if (threadIdx.x < count / 2)
            values[threadIdx.x] = operation(values[threadIdx.x], values[count - 1 - threadIdx.x]);
    }
    __syncthreads();
    return values[0];
}

enum class Step { clear, begin_block, end_block, end_launch };

template <Step Which, class Held>
__device__ void take_step(Held&, Index*) {}

template <Step Which, class T, class Operation, bool HasOneBin>
__device__ void take_step(Totals<T, Operation, HasOneBin>& held, Index* room) {
    const Index* const words = held.context.words;
    T* const bins = reinterpret_cast<T*>(words[0]);
    T* const near = reinterpret_cast<T*>(scratch + int(words[5]));
    volatile T* const of_blocks = reinterpret_cast<T*>(words[4]);
    const unsigned near_bins = words[5] >= 0 ? unsigned(held.size()) : 0;
    if constexpr (Which == Step::clear) {
        for (Index bin = blockIdx.x * blockDim.x + threadIdx.x; bin < held.size(); bin += gridDim.x * blockDim.x)
            bins[bin] = held.identity();
    } else if constexpr (Which == Step::begin_block) {
        for (unsigned bin = threadIdx.x; bin < near_bins; bin += blockDim.x) near[bin] = held.identity();
        __syncthreads();
    } else if constexpr (Which == Step::end_block) {
        const T total = combine_block(held.totals[0], Operation{}, room);
        if (threadIdx.x == 0) of_blocks[blockIdx.x] = total;
        for (unsigned bin = threadIdx.x; bin < near_bins; bin += blockDim.x) {
            if (!(near[bin] == held.identity())) combine(bins[bin], near[bin], Operation{});
        }
    } else {
        T total = held.identity();
        for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x)
            total = Operation{}(total, T(of_blocks[block]));
        total = combine_block(total, Operation{}, room);
        if (threadIdx.x != 0 || held.size() == 0) return;
        HasOneBin&& words[6] == 0 ? void(*bins = total) : combine(*bins, total, Operation{});
    }
}

/// Whether all other blocks have come by. It leaves their count at 0.
__device__ inline bool is_last_block(char* reduction_space) {
    __threadfence();
    return __syncthreads_or(threadIdx.x == 0 &&
                            atomicInc(reinterpret_cast<unsigned*>(reduction_space), gridDim.x - 1) == gridDim.x - 1);
}

/// Calls `visit` for the items of the calling thread.
template <int Dimensions, bool Reduces, class Visit>
__device__ void walk(const Head& head, Visit visit) {
    const Index own = Index(blockIdx.x) * blockDim.x + threadIdx.x;
    const Index stride = Index(gridDim.x) * blockDim.x;
    if constexpr (Dimensions == 1) {
#pragma unroll 1
        for (Index x = head.first[0] + own; x < head.last[0]; x += stride) visit(Item<1>{{x}});
    } else if constexpr (Reduces) {
        const Index width = head.last[0] - head.first[0], height = head.last[1] - head.first[1];
#pragma unroll 1
        for (Index number = own; number < width * height * (head.last[2] - head.first[2]); number += stride) {
            const Index row = number / width, plane = Dimensions > 2 ? row / height : 0;
            Item<Dimensions> item{{head.first[0] + number - row * width, head.first[1] + row - plane * height}};
            if constexpr (Dimensions > 2) item.indices[2] = head.first[2] + plane;
            visit(item);
        }
    } else {
        Item<Dimensions> item{{head.first[0] + own, head.first[1] + (blockIdx.y * blockDim.y + threadIdx.y)}};
        if constexpr (Dimensions > 2) item.indices[2] = head.first[2] + (blockIdx.z * blockDim.z + threadIdx.z);
        bool is_inside = item[0] >= head.grid_first[0];
        for (int dimension = 0; dimension < Dimensions; ++dimension)
            is_inside &= item[dimension] < head.last[dimension];
        if (is_inside) visit(item);
    }
}

/// The host's memory has room for the first of a launch.
__device__ inline void report(const Trouble& trouble, const Head& head, int cut) {
    int* const access = reinterpret_cast<int*>(head.report + TANDEM_REPORT_ACCESS);
    if (*static_cast<volatile int*>(access) != 0 || atomicCAS(access, 0, trouble.access) != 0) return;
    const auto set = [&](int offset, Index first, Index last) {
        reinterpret_cast<Index*>(head.report + offset)[0] = first;
        reinterpret_cast<Index*>(head.report + offset)[1] = last;
    };
    *reinterpret_cast<int*>(head.report + TANDEM_REPORT_KIND) = trouble.kind;
    set(TANDEM_REPORT_ELEMENT, trouble.element, trouble.element);
    set(TANDEM_REPORT_FOOTPRINT, trouble.first, trouble.last);
    set(TANDEM_REPORT_SLICES, head.first[cut], head.last[cut]);
}

template <class>
struct Frame;

template <int Dimensions, class... Held>
struct Frame<List<Item<Dimensions>, Held...>> {
    Head head;
    Index words[(Held::words + ... + 0) + (sizeof...(Held) == 0 ? 1 : 0)];

    __device__ void run() const {
        constexpr bool reduces = (Held::reduces || ...);
        Trouble trouble;
        auto run_with = [&](Held&... held) {
            auto worst = no_failure(Kernel{}, Item<Dimensions>{}, held.in_lane(0)...);
            const auto visit = [&](Item<Dimensions> item) { call(worst, Kernel{}, item, held.in_lane(0)...); };
            if constexpr (reduces) {
                __shared__ Index room[1024];
                if (head.reduction_space == nullptr) return (take_step<Step::clear>(held, room), ...);
                (take_step<Step::begin_block>(held, room), ...);
                walk<Dimensions, true>(head, visit);
                (take_step<Step::end_block>(held, room), ...);
                if (is_last_block(head.reduction_space)) (take_step<Step::end_launch>(held, room), ...);
            } else {
                walk<Dimensions, false>(head, visit);
            }
            if (worst != 0) trouble = {1, Trouble::failed, Index(worst)};
        };
        hold(List<Held...>{}, {words, 0, TANDEM_CHECKS, &trouble}, run_with);
        if (trouble.access != 0 && head.report != nullptr) report(trouble, head, Dimensions - 1);
    }
};

}  // namespace tandem::detail

extern "C" __global__ void tandem_run(const tandem::detail::Frame<tandem::detail::Parameters> frame) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" : : : "memory");  // Its blocks are set up while the kernel before it ends.
#endif
    frame.run();
}
