#pragma once

// `copy_if` marks the selected elements in a bit mask, lets the host add up where each tile's go, and copies them.
// The mask is kept because a predicate that was asked again, on another device, might round to another answer.

#include <tandem/algorithms/detail/basics.hpp>
#include <tandem/algorithms/detail/gpu_tile.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

namespace tandem::detail::inline TANDEM_PER_COMPILER {

/// Bit `i % 64` of word `i / 64` stands for element `i`. A GPU's threads take a byte each.
using MaskWord = std::uint64_t;
inline constexpr int word_bits = 64;
inline constexpr int byte_bits = 8;
static_assert(std::endian::native == std::endian::little);

/// Turns bytes that are 0 or 1 into bits.
inline MaskWord pack(const std::uint8_t (&flags)[word_bits]) {
    MaskWord word = 0;
    for (int first = 0; first < word_bits; first += byte_bits) {
        MaskWord eight = 0;
        std::memcpy(&eight, flags + first, sizeof eight);
        word |= eight * 0x0102040810204080 >> 56 << first;  // The product has them side by side in its top byte.
    }
    return word;
}

template <class T, class Predicate>
struct MarkTiles {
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
            std::uint8_t flags[word_bits] = {};
            for (Index bit = 0; bit < size; ++bit) flags[bit] = static_cast<bool>(predicate(from[first + bit]));
            const MaskWord word = words[first / word_bits] = pack(flags);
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
    static constexpr int max_workgroup_size = Tiles::workgroup_size;
    Tiles tiles;
    Index in_first;

    void operator()(Group<2>& group, View<const T> in, View<const MaskWord> mask, View<const Index> starts,
                    View<T> out) const {
        const Range tile = tiles[group[1]];
        const T* from = &in[in_first + tile.first];
        const MaskWord* words = &mask(0, group[1]);
        T* to = address_of(out, starts[group[1]]);
        for (Index first = 0; first < tile.size(); first += word_bits) {
            for (MaskWord word = words[first / word_bits]; word != 0; word &= word - 1)
                *to++ = from[first + std::countr_zero(word)];
        }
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

}  // namespace tandem::detail::inline TANDEM_PER_COMPILER
