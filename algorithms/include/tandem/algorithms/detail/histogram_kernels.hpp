#pragma once

#include <tandem/algorithms/detail/basics.hpp>

#include <cstdint>

namespace tandem::detail {
inline namespace TANDEM_PER_COMPILER {

struct EvenBinOf {
    double lower;
    double upper;
    Index bins;

    template <class T>
    TANDEM_INLINE Index operator()(const T& element) const {
        const auto value = static_cast<double>(element);
        if (!(value >= lower && value < upper)) return -1;
        // Dividing last keeps whole numbers exact, and leaves nothing for a device to fuse.
        const auto bin = static_cast<Index>((value - lower) * static_cast<double>(bins) / (upper - lower));
        return bin < bins ? bin : bins - 1;
    }
};

template <class T, class Count, class BinOf>
struct CountInBins {
    static constexpr bool skips_first_check = true;
    static constexpr bool has_gpu_code = gpu_can_call<BinOf>;
    Index in_first;
    Index first_bin;
    BinOf bin_of;

    TANDEM_INLINE void operator()(Item<1> item, View<const T> in, Reducer<Count> counts) const {
        count(static_cast<Index>(bin_of(in[in_first + item])), counts);
    }

    void cpu(const Chunk& chunk, View<const T> in, Reducer<Count> counts) const {
        const T* next = address_of(in, in_first + chunk.slices.first);
        const T* const end = next + chunk.size();
        // Elements are loaded ahead of the increments, which the processor might otherwise have them wait for.
        const auto count_all = [&](auto... bins) { (count(static_cast<Index>(bins), counts), ...); };
        for (; end - next >= 4; next += 4)
            count_all(bin_of(next[0]), bin_of(next[1]), bin_of(next[2]), bin_of(next[3]));
        for (; next != end; ++next) count_all(bin_of(*next));
    }

    TANDEM_INLINE void count(Index bin, const Reducer<Count>& counts) const {
        if (static_cast<std::uint64_t>(bin) < static_cast<std::uint64_t>(counts.size())) counts.add(first_bin + bin, 1);
    }
};

}  // namespace TANDEM_PER_COMPILER
}  // namespace tandem::detail
