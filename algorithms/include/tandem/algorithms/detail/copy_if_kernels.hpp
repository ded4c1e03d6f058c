#pragma once

// `copy_if` marks the selected elements in a bit mask, lets the host add up where each tile's go, and copies them.
// The mask is kept because a predicate that was asked again, on another device, might round to another answer.

#include <tandem/algorithms/detail/basics.hpp>
#include <tandem/algorithms/detail/gpu_tile.hpp>
#include <tandem/algorithms/detail/mask.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace tandem::detail {
inline namespace TANDEM_PER_COMPILER {

/// Half a word, since a loop that gathers 32 bits vectorises twice as well as one that gathers 64.
template <class T, class Predicate>
MaskWord mark_half(const T* in, Index size, const Predicate& predicate) {
    std::uint32_t bits = 0;
    for (int bit = 0; bit < std::min<Index>(size, word_bits / 2); ++bit)
        bits |= std::uint32_t{static_cast<bool>(predicate(in[bit]))} << bit;
    return bits;
}

template <class T, class Predicate>
struct MarkTiles {
    static constexpr bool skips_first_check = true;
    static constexpr bool has_gpu_code = gpu_can_call<Predicate>;
    static constexpr int max_workgroup_size = Tiles::workgroup_size;
    Tiles tiles;
    Index in_first;
    Predicate predicate;

    void operator()(Group<2>& group, View<const T> in, View<MaskWord> mask, View<Index> counts) const {
        const Range tile = tiles[group[1]];
        const T* from = &in[in_first + tile.first];
        MaskWord* words = &mask(0, group[1]);
        Index count = 0;
        const auto mark = [&](Index first, Index size) {
            MaskWord word = size > 0 ? mark_half(from + first, size, predicate) : 0;
            if (constexpr int half = word_bits / 2; size > half)
                word |= mark_half(from + first + half, size - half, predicate) << half;
            words[first / word_bits] = word;
            count += std::popcount(word);
        };
        Index next = 0;
        for (; next + word_bits <= tile.size(); next += word_bits) mark(next, word_bits);
        for (; next < tiles.length; next += word_bits) mark(next, tile.size() - next);
        counts[group[1]] = count;
    }

#if TANDEM_GPU_COMPILER
    __device__ void gpu(Group<2>& group, View<const T> in, View<MaskWord> mask, View<Index> counts) const {
        const Range tile = tiles[group[1]];
        const T* from = &in[in_first + tile.first];
        auto* bytes = reinterpret_cast<std::uint8_t*>(&mask(0, group[1]));
        int count = 0;
        for (Index byte = threadIdx.x; byte * byte_bits < tiles.length; byte += Tiles::workgroup_size) {
            unsigned bits = 0;
            for (int bit = 0; bit < byte_bits; ++bit) {
                const Index index = byte * byte_bits + bit;
                if (index < tile.size() && predicate(from[index])) bits |= 1U << bit;
            }
            bytes[byte] = static_cast<std::uint8_t>(bits);
            count += __popc(bits);
        }
        int all = 0;
        sum_before(count, all);
        if (threadIdx.x == 0) counts[group[1]] = all;
    }
#endif
};

template <class T>
struct CopyMarked {
    static constexpr bool skips_first_check = true;
    static constexpr int max_workgroup_size = Tiles::workgroup_size;
    Tiles tiles;
    Index in_first;

    void operator()(Group<2>& group, View<const T> in, View<const MaskWord> mask, View<const Index> starts,
                    View<T> out) const {
        const Range tile = tiles[group[1]];
        copy_marked(&in[in_first + tile.first], tile.size(), sizeof(T), &mask(0, group[1]),
                    address_of(out, starts[group[1]]));
    }

#if TANDEM_GPU_COMPILER
    __device__ void gpu(Group<2>& group, View<const T> in, View<const MaskWord> mask, View<const Index> starts,
                        View<T> out) const {
        const Range tile = tiles[group[1]];
        const T* from = &in[in_first + tile.first];
        const auto* bytes = reinterpret_cast<const std::uint8_t*>(&mask(0, group[1]));
        T* to = address_of(out, starts[group[1]]);
        // Which elements were selected is gathered first, so that neighbouring threads write neighbouring ones.
        constexpr int batch = Tiles::workgroup_size * byte_bits;
        __shared__ std::uint16_t selected[batch];
        for (Index first = 0; first < tile.size(); first += batch) {
            unsigned bits = bytes[first / byte_bits + threadIdx.x];
            int all = 0;
            for (int place = sum_before(__popc(bits), all); bits != 0; bits &= bits - 1)
                selected[place++] = static_cast<std::uint16_t>(threadIdx.x * byte_bits + __ffs(bits) - 1);
            __syncthreads();
            for (int place = threadIdx.x; place < all; place += Tiles::workgroup_size)
                to[place] = from[first + selected[place]];
            to += all;
        }
    }
#endif
};

}  // namespace TANDEM_PER_COMPILER
}  // namespace tandem::detail
