// Highway includes this file once for each instruction set.
#if defined(TANDEM_HAAR_SIMD_FEATURES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_HAAR_SIMD_FEATURES_INL
#undef TANDEM_HAAR_SIMD_FEATURES_INL
#else
#define TANDEM_HAAR_SIMD_FEATURES_INL
#endif

#include "cpu/simd_windows-inl.hpp"
#include "model/quick_model.hpp"
#include "search_job.hpp"

#include <hwy/highway.h>

#include <cstdint>
#include <span>

HWY_BEFORE_NAMESPACE();
namespace tandem::haar::cpu::HWY_NAMESPACE {

/// Something of 32 bits for each window of a vector. Lanes of 16 bits come apart this way with two shifts.
/// Make one with braces: g++ would compile its implicit constructor without the instruction set of its vectors.
template <class Half>
struct Split {
    Half even;
    Half odd;
};

/// With AVX-512's masks this is one instruction. Elsewhere a blend would cost more than it saves.
template <class Mask, class Vector>
HWY_INLINE Vector add_where(Mask mask, Vector total, Vector value) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    return hn::IfThenElse(mask, total + value, total);
#else
    return total + hn::IfThenElseZero(mask, value);
#endif
}

/// `entry` reads a vector at an offset. Entries and sums wrap around, which does no harm if the result fits.
template <Shape shape, class Tag, class Entry>
HWY_INLINE hn::Vec<Tag> haar_sums(Tag tag, const QuickNode& node, const Entry& entry) {
    const auto c = [&](int index) HWY_ATTR { return entry(node.corner(index)); };
    const auto weight = hn::Set(tag, node.weight());
    if constexpr (shape == Shape::edge) {
        return weight * (c(4) - c(5)) + (c(0) + c(1) - c(2) - c(3));
    } else if constexpr (shape == Shape::stripe) {
        return weight * (c(4) - c(5) + c(6) - c(7)) + (c(0) + c(1) - c(2) - c(3));
    } else {
        const auto inner = hn::ShiftLeft<1>(c(8)) - c(4) - c(5) - c(6) - c(7);
        return weight * (inner + inner + c(0) + c(1) + c(2) + c(3));
    }
}

/// The sums of an LBP feature's cells, row by row.
template <class Vector>
struct Cells {
    static constexpr int count = 9;
    static constexpr int center = 4;

    Vector sums[count];
};

template <class Tag, class Entry>
HWY_INLINE Cells<hn::Vec<Tag>> lbp_cells(Tag /*tag*/, const QuickNode& node, const Entry& entry) {
    Cells<hn::Vec<Tag>> cells{};
    hn::Vec<Tag> above[3];
    for (int row = 0; row < 4; ++row) {
        const auto at = [&](int column) HWY_ATTR { return entry(node.corner(4 + row), node.corner(column)); };
        for (int column = 0; column < 3; ++column) {
            const auto sum = at(column + 1) - at(column);
            if (row > 0) cells.sums[3 * (row - 1) + column] = sum - above[column];
            above[column] = sum;
        }
    }
    return cells;
}

/// Nearly all nodes are narrow. For the others, a run reads the wide table if there is one.
enum class Sums { narrow, wide, in_pieces };

/// Says which way the windows of a `Run` or a `Pack` go at a node.
template <class Windows>
struct Features {
    using Shorts = typename Windows::Shorts;
    using Integers = typename Windows::Integers;
    using Floats = typename Windows::Floats;
    using Choices = Split<hn::Mask<Integers>>;
    static constexpr Shorts shorts{};
    static constexpr Integers integers{};
    static constexpr Floats floats{};
    /// An even window's sum is shifted into the top of its lane and left there. A power of two changes no rounding.
    static constexpr float even_scale = 1 << 16;

    static HWY_INLINE Features of(const Windows& windows) {
        const auto left = hn::LoadU(floats, windows.normalizers());
        const auto right = hn::LoadU(floats, windows.normalizers() + Windows::lanes / 2);
        return {&windows,
                {hn::ConcatEven(floats, right, left) * hn::Set(floats, 1 / even_scale),
                 hn::ConcatOdd(floats, right, left)}};
    }

    template <Shape shape, Sums how>
    HWY_INLINE Choices goes_left(const QuickNode& node, const SearchJob& job) const {
        if constexpr (shape == Shape::pattern) {
            return is_in_subset(cells<how>(node, job), job.exact_nodes[node.exact_node].subset);
        } else {
            const Split<hn::Vec<Floats>> sums = scaled_sums<shape, how>(node, job);
            const auto threshold = hn::Set(floats, node.threshold);
            return {hn::RebindMask(integers, sums.even * normalizers.even < threshold),
                    hn::RebindMask(integers, sums.odd * normalizers.odd < threshold)};
        }
    }

    /// A bit for each window, the first lowest.
    static HWY_INLINE RowMask to_bits(const Choices& choices) {
        return SimdTables::to_bits(shorts, hn::MaskFromVec(joined(choices)));
    }

    const Windows* windows;
    Split<hn::Vec<Floats>> normalizers;

private:
    HWY_INLINE auto narrow() const {
        return [this](auto... offsets) HWY_ATTR { return windows->narrow(offsets...); };
    }

    HWY_INLINE auto wide(int half) const {
        return [this, half](auto... offsets) HWY_ATTR { return windows->wide((std::size_t{offsets} + ...), half); };
    }

    static HWY_INLINE Split<hn::Vec<Integers>> split(hn::Vec<Integers> left, hn::Vec<Integers> right) {
        return {hn::ConcatEven(integers, right, left), hn::ConcatOdd(integers, right, left)};
    }

    /// -1 for each window that is chosen, and 0 for the others.
    static HWY_INLINE hn::Vec<Shorts> joined(const Choices& choices) {
        return hn::OddEven(hn::BitCast(shorts, hn::VecFromMask(integers, choices.odd)),
                           hn::BitCast(shorts, hn::VecFromMask(integers, choices.even)));
    }

    HWY_INLINE Split<hn::Vec<Integers>> sums_of(std::span<const Piece> pieces) const {
        constexpr hn::RebindToUnsigned<Integers> words;
        Split<hn::Vec<Integers>> sums{hn::Zero(integers), hn::Zero(integers)};
        for (const auto& [at, weight] : pieces) {
            const auto pairs =
                hn::BitCast(words, windows->narrow(at.added[0]) + windows->narrow(at.added[1]) -
                                       windows->narrow(at.subtracted[0]) - windows->narrow(at.subtracted[1]));
            sums.even += hn::Set(integers, weight) * hn::BitCast(integers, pairs & hn::Set(words, UINT16_MAX));
            sums.odd += hn::Set(integers, weight) * hn::BitCast(integers, hn::ShiftRight<16>(pairs));
        }
        return sums;
    }

    template <Shape shape, Sums how>
    HWY_INLINE Split<hn::Vec<Integers>> wide_sums(const QuickNode& node, const SearchJob& job) const {
        if constexpr (how == Sums::wide) {
            return split(haar_sums<shape>(integers, node, wide(0)), haar_sums<shape>(integers, node, wide(1)));
        } else {
            return sums_of(job.pieces[&node - job.quick_nodes]);
        }
    }

    template <Shape shape, Sums how>
    HWY_INLINE Split<hn::Vec<Floats>> scaled_sums(const QuickNode& node, const SearchJob& job) const {
        if constexpr (how == Sums::narrow) {
            const auto pairs = hn::BitCast(integers, haar_sums<shape>(shorts, node, narrow()));
            return {hn::ConvertTo(floats, hn::ShiftLeft<16>(pairs)), hn::ConvertTo(floats, hn::ShiftRight<16>(pairs))};
        } else {
            const auto [even, odd] = wide_sums<shape, how>(node, job);
            return {hn::ConvertTo(floats, even) * hn::Set(floats, even_scale), hn::ConvertTo(floats, odd)};
        }
    }

    using ShortCells = Cells<hn::Vec<Shorts>>;
    using WideCells = Cells<Split<hn::Vec<Integers>>>;

    template <Sums how>
    HWY_INLINE WideCells wide_cells(const QuickNode& node, const SearchJob& job) const {
        WideCells cells{};
        if constexpr (how == Sums::wide) {
            const auto left = lbp_cells(integers, node, wide(0));
            const auto right = lbp_cells(integers, node, wide(1));
            for (int cell = 0; cell < cells.count; ++cell) cells.sums[cell] = split(left.sums[cell], right.sums[cell]);
        } else {
            const std::span<const Piece> pieces = job.pieces[&node - job.quick_nodes];
            for (std::size_t cell = 0, count = pieces.size() / cells.count; cell < cells.count; ++cell)
                cells.sums[cell] = sums_of(pieces.subspan(cell * count, count));
        }
        return cells;
    }

    /// Of sums that need more than 16 bits, only how they compare with the centre is kept.
    template <Sums how>
    HWY_INLINE ShortCells cells(const QuickNode& node, const SearchJob& job) const {
        if constexpr (how == Sums::narrow) {
            return lbp_cells(shorts, node, narrow());
        } else {
            const WideCells exact = wide_cells<how>(node, job);
            const auto& center = exact.sums[exact.center];
            ShortCells signs{};
            for (int cell = 0; cell < exact.count; ++cell)
                signs.sums[cell] = joined({exact.sums[cell].even < center.even, exact.sums[cell].odd < center.odd});
            return signs;
        }
    }

    /// It is `pattern_of` and `is_in_subset`. A pattern's top bit chooses a half of the subset, the next four a byte of
    /// that, and the rest a bit.
    static HWY_INLINE Choices is_in_subset(const ShortCells& cells, const std::uint32_t* subset) {
        const auto is_clear = [&](int cell) HWY_ATTR { return cells.sums[cell] < cells.sums[cells.center]; };
        auto index = hn::IfThenElse(is_clear(1), hn::Set(shorts, 7), hn::Set(shorts, 15));
        index = add_where(is_clear(2), index, hn::Set(shorts, -4));
        index = add_where(is_clear(5), index, hn::Set(shorts, -2));
        index = add_where(is_clear(8), index, hn::Set(shorts, -1));
        auto bit = hn::IfThenElse(is_clear(7), hn::Set(shorts, 1 << 3), hn::Set(shorts, 1 << 7));
        bit = hn::IfThenElse(is_clear(6), hn::ShiftRight<2>(bit), bit);
        bit = hn::IfThenElse(is_clear(3), hn::ShiftRight<1>(bit), bit);

        constexpr hn::Repartition<std::uint8_t, Shorts> bytes;
        const auto* const halves = reinterpret_cast<const std::uint8_t*>(subset);
        const auto byte = hn::IfThenElse(is_clear(0), hn::TableLookupBytes(hn::LoadDup128(bytes, halves), index),
                                         hn::TableLookupBytes(hn::LoadDup128(bytes, halves + 16), index));
        const auto pairs = hn::BitCast(integers, byte & bit);
        return {hn::Zero(integers) < hn::ShiftLeft<16>(pairs), hn::Set(integers, UINT16_MAX) < pairs};
    }
};

}  // namespace tandem::haar::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
