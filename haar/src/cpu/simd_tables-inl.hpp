// Highway includes this file once for each instruction set.
#if defined(TANDEM_HAAR_SIMD_TABLES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_HAAR_SIMD_TABLES_INL
#undef TANDEM_HAAR_SIMD_TABLES_INL
#else
#define TANDEM_HAAR_SIMD_TABLES_INL
#endif

#include "cpu/simd_sampler-inl.hpp"
#include "cpu/simd_summed_table-inl.hpp"
#include "model/narrow_sums.hpp"
#include "model/reference.hpp"
#include "rounding.hpp"
#include "search_job.hpp"

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace tandem::haar::cpu::HWY_NAMESPACE {

/// The summed-area tables and normalisers of one tile at a time. They are small enough to stay in cache.
class SimdTables {
public:
    explicit SimdTables(const SearchJob& job)
        : job_(job),
          row_length_(divide_up(pixels_covered(Tile::max_columns, 2, job.window.width) + spare, 2 * lanes) * 2 * lanes),
          least_flat_factor_(least_flat_factor(job.window)),
          interiors_{pieces_of_interior(job.layouts[0]), pieces_of_interior(job.layouts[1])},
          sampler_(job, row_length_),
          narrow_(row_length_, job.layouts[1].pitch, max_height()),
          row_squares_(row_length_),
          column_squares_(job.trees == Trees::lbp ? 0 : row_length_ * (max_height() + 1)),
          normalizers_(std::ranges::max(job.tile_rows) * Tile::max_columns, 1) {
        if (job.has_large_features) wide_.emplace(row_length_, job.layouts[1].pitch, max_height());
    }

    void build(const Tile& tile) {
        layout_ = job_.layout(tile);
        entries_ = tile.width + 1;
        sampler_.start(tile);
        narrow_.start(tile, layout_);
        if (wide_) wide_->start(tile, layout_);
        for (int y = 0; y < tile.height; ++y) {
            job_.trees == Trees::lbp ? sample_row<false>(y) : sample_row<true>(y);
            narrow_.store_row(y + 1);
            if (wide_) wide_->store_row(y + 1);
        }
    }

    /// Computes the normalisers in one row of windows, and returns those that are not flat.
    /// It is `normalizer`, a vector at a time.
    RowMask normalize_row(int row, int columns) {
        const RowMask all = ~RowMask{0} >> (Tile::max_columns - columns);
        if (job_.trees == Trees::lbp) return all;

        const Rectangle inner = interior(job_.window);
        sum_squares(row * layout_.step + inner.y, inner.height);
        const std::uint32_t* const squares_left = squares_before(inner.x);
        const std::uint32_t* const squares_right = squares_before(inner.x + inner.width);
        HWY_ALIGN std::uint32_t pixel_sums[Tile::max_columns];
        for (int column = 0; column < Tile::max_columns; column += lanes)
            hn::Store(sum_interiors(column, row), words, pixel_sums + column);

        const hn::CappedTag<double, 8> doubles;
        const hn::Rebind<std::uint32_t, decltype(doubles)> sums;
        const hn::Rebind<std::int32_t, decltype(doubles)> signed_sums;
        const hn::Rebind<float, decltype(doubles)> floats;
        const auto area = hn::Set(doubles, inner.width * inner.height);
        RowMask textured = 0;
        for (int column = 0; column < columns; column += hn::Lanes(doubles)) {
            const auto pixels = hn::LoadU(sums, pixel_sums + column);
            const auto squares = hn::LoadU(sums, squares_right + column) - hn::LoadU(sums, squares_left + column);
            const auto sum = hn::PromoteTo(doubles, hn::BitCast(signed_sums, pixels));
            const auto spread = area * hn::PromoteTo(doubles, hn::BitCast(signed_sums, squares)) - sum * sum;
            const auto factor = inverse_roots(doubles, spread);
            hn::StoreU(factor, floats, &normalizers_[row * Tile::max_columns + column]);
            textured |= to_bits(floats, factor < hn::Set(floats, least_flat_factor_)) << column;
        }
        return textured & all;
    }

    const TableLayout& layout() const { return layout_; }
    const std::uint16_t* narrow_entries(int column, int row) const { return narrow_.entries(column, row); }
    /// Null unless the model `has_large_features`.
    const std::uint32_t* wide_entries(int column, int row) const {
        return wide_ ? wide_->entries(column, row) : nullptr;
    }
    const float* normalizers(int column, int row) const { return &normalizers_[row * Tile::max_columns + column]; }
    NarrowWindow window(int column, int row) const { return {narrow_entries(column, row), *normalizers(column, row)}; }

    /// A bit for each lane, the first lowest.
    template <class Tag>
    static RowMask to_bits(Tag tag, hn::Mask<Tag> mask) {
        std::uint8_t bytes[8] = {};
        hn::StoreMaskBits(tag, mask, bytes);
        return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | std::uint32_t{bytes[3]} << 24;
    }

private:
    using Integers = hn::RebindToSigned<Words>;
    static constexpr Words words{};
    static constexpr Integers integers{};
    static constexpr hn::Repartition<std::uint16_t, Words> halves{};
    static constexpr int lanes = hn::MaxLanes(words);
    static constexpr int spare = 64;

    static float least_flat_factor(Size window) {
        const double area = interior(window).width * interior(window).height;
        float factor = std::nextafter(static_cast<float>(flatness_limit / area), 0.0F);
        while (area * factor < flatness_limit) factor = std::nextafter(factor, 1.0F);
        return factor;
    }

    std::vector<Piece> pieces_of_interior(const TableLayout& layout) const {
        return cut_into_pieces(FeatureType::haar, {{interior(job_.window)}}, layout);
    }

    int max_height() const {
        return std::max(pixels_covered(job_.tile_rows[0], 1, job_.window.height),
                        pixels_covered(job_.tile_rows[1], 2, job_.window.height));
    }

    /// 1 / sqrt in doubles, rounded to floats.
    ///
    /// A root and a quotient of doubles are slow. One step of Newton's method from those of floats comes so close that
    /// it nearly always shows which float is the nearest.
    template <class Doubles>
    static HWY_INLINE hn::Vec<hn::Rebind<float, Doubles>> inverse_roots(Doubles doubles, hn::Vec<Doubles> values) {
        constexpr double doubt = 0x1p-42;
        const hn::Rebind<float, Doubles> floats;
        // Any value this small is flat, and 0 would make no number.
        values = hn::Max(values, hn::Set(doubles, 1));
        const auto guess = hn::PromoteTo(doubles, hn::Set(floats, 1) / hn::Sqrt(hn::DemoteTo(floats, values)));
        const auto half_step = hn::Set(doubles, 0.5) * values * guess * guess;
        const auto least = hn::DemoteTo(floats, guess * (hn::Set(doubles, 1.5 - doubt) - half_step));
        const auto most = hn::DemoteTo(floats, guess * (hn::Set(doubles, 1.5 + doubt) - half_step));
        if (HWY_LIKELY(hn::AllTrue(floats, least == most))) return least;
        return hn::DemoteTo(floats, hn::Set(doubles, 1) / hn::Sqrt(values));
    }

    /// Takes lanes that have those before them in their block added, and adds the blocks before.
    template <int distance = words_per_block>
    static HWY_INLINE hn::Vec<Words> add_blocks_before(hn::Vec<Words> sums) {
        if constexpr (distance >= lanes) {
            return sums;
        } else {
            const auto last_of_block = hn::Iota(integers, 0) | hn::Set(integers, words_per_block - 1);
            const auto from = (last_of_block - hn::Set(integers, distance)) & hn::Set(integers, lanes - 1);
            const auto moved = hn::TableLookupLanes(sums, hn::IndicesFromVec(words, from));
            return add_blocks_before<2 * distance>(sums + hn::IfThenZeroElse(hn::FirstN(words, distance), moved));
        }
    }

    /// For each lane, the sum of all before it in the row. `carry` is that of the vectors before, and is advanced.
    static HWY_INLINE hn::Vec<Words> sums_before(hn::Vec<Words> values, hn::Vec<Words>& carry) {
        const auto pairs = values + hn::ShiftLeftLanes<1>(words, values);
        const auto sums = add_blocks_before(pairs + hn::ShiftLeftLanes<2>(words, pairs));
        const auto before = carry + sums - values;
        carry += hn::TableLookupLanes(sums, hn::IndicesFromVec(words, hn::Set(integers, lanes - 1)));
        return before;
    }

    /// Samples row `y` of the tile. Gives the tables its running sums, and adds its squares to their columns.
    /// Summing pairs of pixels takes half the shuffles.
    template <bool needs_squares>
    void sample_row(int y) {
        std::uint32_t* const squares = needs_squares ? &column_squares_[(y + 1) * row_length_] : nullptr;
        const int row_length = row_length_;
        std::uint16_t* const narrow_sums = narrow_.row_sums();
        std::uint32_t* const wide_sums = wide_ ? wide_->row_sums() : nullptr;
        const auto add_squares = [&](hn::Vec<Words> pixels, int at) HWY_ATTR {
            const auto low = hn::BitCast(halves, pixels);
            hn::Store(hn::Load(words, squares + at - row_length) + hn::BitCast(words, low * low), words, squares + at);
        };
        auto carry = hn::Zero(words);
        sampler_.sample_row(y, [&](int x, hn::Vec<Words> left, hn::Vec<Words> right) HWY_ATTR {
            const auto even = hn::ConcatEven(words, right, left);
            const auto odd = hn::ConcatOdd(words, right, left);
            if constexpr (needs_squares) {
                add_squares(even, x);
                add_squares(odd, x + lanes);
            }
            const auto before = sums_before(even + odd, carry);
            hn::Store(hn::OddEven(hn::BitCast(halves, hn::ShiftLeft<16>(before + even)), hn::BitCast(halves, before)),
                      halves, narrow_sums + x);
            if (wide_sums != nullptr) hn::StoreInterleaved2(before, before + even, words, wide_sums + x);
        });
    }

    /// The sums of a rectangle's pixels in a vector of windows, in as many bits as the entries have.
    template <class Entry>
    static HWY_INLINE auto sums_at(const Entry* first_window, const Corners& at) {
        const auto entry = [&](int offset)
                               HWY_ATTR { return hn::LoadU(hn::Rebind<Entry, Words>{}, first_window + offset); };
        return entry(at.added[0]) + entry(at.added[1]) - entry(at.subtracted[0]) - entry(at.subtracted[1]);
    }

    HWY_INLINE hn::Vec<Words> sum_interiors(int first_column, int row) const {
        if (wide_) return sums_at(wide_entries(first_column, row), corners(interior(job_.window), false, layout_));
        auto sums = hn::Zero(words);
        for (const Piece& piece : interiors_[layout_.step - 1])
            sums += hn::PromoteTo(words, sums_at(narrow_entries(first_column, row), piece.corners));
        return sums;
    }

    /// As in the table, a step of 2 keeps even and odd entries apart.
    std::uint32_t* squares_before(int x) {
        return &row_squares_[TableLayout{.step = layout_.step, .plane = row_length_ / 2}.offset(x, 0)];
    }

    /// Leaves the running sums of the squares in the pixel rows from `top` on in `row_squares_`.
    void sum_squares(int top, int height) {
        const std::uint32_t* const above = &column_squares_[top * row_length_];
        const std::uint32_t* const below = above + height * row_length_;
        std::uint32_t* const sums = squares_before(0);
        std::uint32_t* const odd_sums = squares_before(1);
        auto carry = hn::Zero(words);
        for (int x = 0, end = entries_, step = layout_.step; x < end; x += 2 * lanes) {
            const auto even = hn::Load(words, below + x) - hn::Load(words, above + x);
            const auto odd = hn::Load(words, below + x + lanes) - hn::Load(words, above + x + lanes);
            const auto before = sums_before(even + odd, carry);
            if (step == 1) {
                hn::StoreInterleaved2(before, before + even, words, sums + x);
            } else {
                hn::Store(before, words, sums + x / 2);
                hn::Store(before + even, words, odd_sums + x / 2);
            }
        }
    }

    const SearchJob& job_;
    int row_length_;
    float least_flat_factor_;
    /// For a step of 1, then of 2.
    std::array<std::vector<Piece>, 2> interiors_;
    TableLayout layout_;
    /// In a row of this tile's tables.
    int entries_ = 0;
    Sampler sampler_;
    SummedTable<std::uint16_t> narrow_;
    std::optional<SummedTable<std::uint32_t>> wide_;
    AlignedVector<std::uint32_t> row_squares_;
    /// For each pixel, the squares of those above it. A vector of even pixels is followed by one of their odd fellows.
    AlignedVector<std::uint32_t> column_squares_;
    AlignedVector<float> normalizers_;
};

}  // namespace tandem::haar::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
