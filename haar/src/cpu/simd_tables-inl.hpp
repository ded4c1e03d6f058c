// Highway includes this file once for each instruction set.
#if defined(TANDEM_HAAR_SIMD_TABLES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_HAAR_SIMD_TABLES_INL
#undef TANDEM_HAAR_SIMD_TABLES_INL
#else
#define TANDEM_HAAR_SIMD_TABLES_INL
#endif

#include "cpu/simd_sampler-inl.hpp"
#include "model/reference.hpp"
#include "rounding.hpp"
#include "search_job.hpp"

#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace tandem::haar::cpu::HWY_NAMESPACE {

/// The summed-area tables and normalisers of one tile at a time. They are small enough to stay in cache.
///
/// Loops run in whole vectors, and so past the end of a row. What they write there is either never used, or is
/// written again afterwards.
class SimdTables {
public:
    explicit SimdTables(const SearchJob& job)
        : job_(job),
          row_length_(divide_up(pixels_covered(Tile::max_columns, 2, job.window.width) + spare, lanes) * lanes),
          least_flat_factor_(least_flat_factor(job.window)),
          sampler_(job, row_length_),
          row_sums_(row_length_),
          upright_(row_length_),
          rising_(row_length_ + max_height()),
          falling_(row_length_ + max_height()),
          arranged_(row_length_ + spare),
          column_squares_(row_length_ * (max_height() + 1)),
          table_(job.layouts[1].pitch * (max_height() + 1) + spare),
          narrow_table_(table_.size()),
          normalizers_(std::ranges::max(job.tile_rows) * Tile::max_columns, 1) {}

    void build(const Tile& tile) {
        layout_ = job_.layout(tile);
        entries_ = tile.width + 1;
        sampler_.start(tile);
        for (auto* sums : {&row_sums_, &upright_, &rising_, &falling_}) std::ranges::fill(*sums, 0);
        for (int y = 0; y <= tile.height; ++y) {
            if (y > 0) job_.trees == Trees::lbp ? sample_row<false>(y - 1) : sample_row<true>(y - 1);
            store_upright_row(y);
            if (layout_.tilted != 0) store_tilted_row(y, tile.height);
        }
        store_narrow_table(layout_.pitch * (tile.height + 1));
    }

    /// Computes the normalisers in one row of windows, and returns those that are not flat.
    /// It is `normalizer`, a vector at a time.
    RowMask normalize_row(int row, int columns) {
        const RowMask all = ~RowMask{0} >> (Tile::max_columns - columns);
        if (job_.trees == Trees::lbp) return all;

        const Rectangle inner = interior(job_.window);
        sum_squares(row * layout_.step + inner.y, inner.height);
        const Corners at = corners(inner, false, layout_);
        const std::uint32_t* const squares_left = arranged_.data() + layout_.offset(inner.x, 0);
        const std::uint32_t* const squares_right = arranged_.data() + layout_.offset(inner.x + inner.width, 0);

        const hn::CappedTag<double, 8> doubles;
        const hn::Rebind<std::uint32_t, decltype(doubles)> sums;
        const hn::Rebind<std::int32_t, decltype(doubles)> signed_sums;
        const hn::Rebind<float, decltype(doubles)> floats;
        const auto area = hn::Set(doubles, inner.width * inner.height);
        RowMask textured = 0;
        for (int column = 0; column < columns; column += hn::Lanes(doubles)) {
            const std::uint32_t* const window = entries(column, row);
            const auto pixels = hn::LoadU(sums, window + at.added[0]) + hn::LoadU(sums, window + at.added[1]) -
                                hn::LoadU(sums, window + at.subtracted[0]) - hn::LoadU(sums, window + at.subtracted[1]);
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
    const std::uint32_t* entries(int column, int row) const { return &table_[layout_.window_offset(column, row)]; }
    /// The low halves of the same.
    const std::uint16_t* narrow_entries(int column, int row) const {
        return &narrow_table_[layout_.window_offset(column, row)];
    }
    const float* normalizers(int column, int row) const { return &normalizers_[row * Tile::max_columns + column]; }
    Window window(int column, int row) const { return {entries(column, row), *normalizers(column, row)}; }

    /// A bit for each lane, the first lowest.
    template <class Tag>
    static RowMask to_bits(Tag tag, hn::Mask<Tag> mask) {
        std::uint8_t bytes[8] = {};
        hn::StoreMaskBits(tag, mask, bytes);
        return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | RowMask{bytes[3]} << 24;
    }

private:
    using Integers = hn::RebindToSigned<Words>;
    static constexpr Words words{};
    static constexpr Integers integers{};
    static constexpr int lanes = hn::MaxLanes(words);
    static constexpr int spare = 64;
    static constexpr int words_per_block = 4;

    static float least_flat_factor(Size window) {
        const double area = interior(window).width * interior(window).height;
        float factor = std::nextafter(static_cast<float>(flatness_limit / area), 0.0F);
        while (area * factor < flatness_limit) factor = std::nextafter(factor, 1.0F);
        return factor;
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

    /// Samples row `y` of the tile. Leaves its running sums in `row_sums_`, and adds its squares to their columns.
    template <bool needs_squares>
    void sample_row(int y) {
        const std::uint32_t* const squares_above = &column_squares_[y * row_length_];
        std::uint32_t* const squares = &column_squares_[(y + 1) * row_length_];
        std::uint32_t* const row_sums = row_sums_.data();
        auto carry = hn::Zero(words);
        sampler_.sample_row(y, [&](int x, hn::Vec<Words> pixels) HWY_ATTR {
            if constexpr (needs_squares)
                hn::StoreU(hn::LoadU(words, squares_above + x) + pixels * pixels, words, squares + x);
            hn::StoreU(sums_before(pixels, carry), words, row_sums + x);
        });
    }

    /// Adds `row_sums_` to a row of sums.
    void accumulate(std::uint32_t* sums) const {
        const std::uint32_t* const row_sums = row_sums_.data();
        for (int x = 0, end = entries_; x < end; x += lanes) {
            hn::StoreU(hn::LoadU(words, sums + x) + hn::LoadU(words, row_sums + x), words, sums + x);
        }
    }

    /// Copies a row of entries into the order of the table's layout.
    void arrange(const std::uint32_t* from, std::uint32_t* to) const {
        const int end = entries_;
        if (layout_.step == 1) {
            for (int x = 0; x < end; x += lanes) hn::StoreU(hn::LoadU(words, from + x), words, to + x);
            return;
        }
        for (const int parity : {0, 1}) {
            std::uint32_t* const plane = to + layout_.offset(parity, 0);
            for (int x = 0; x < end; x += 2 * lanes) hn::StoreU(every_other(from + parity + x), words, plane + x / 2);
        }
    }

    static hn::Vec<Words> every_other(const std::uint32_t* from) {
        return hn::ConcatEven(words, hn::LoadU(words, from + lanes), hn::LoadU(words, from));
    }

    void store_upright_row(int y) {
        accumulate(upright_.data());
        arrange(upright_.data(), &table_[layout_.offset(0, y)]);
    }

    /// The sum over a cone is that of the row sums along its right edge, less those along its left edge. Each edge
    /// keeps its place in `rising_` or `falling_` from row to row. Where an edge enters the tile does not matter: the
    /// corners of a tilted rectangle lie on its edges in pairs of opposite sign.
    void store_tilted_row(int y, int height) {
        std::uint32_t* const right_edges = &rising_[y];
        std::uint32_t* const left_edges = &falling_[height - y];
        accumulate(right_edges);
        accumulate(left_edges + 1);
        std::uint32_t* const cones = arranged_.data();
        for (int x = 0, end = entries_; x < end; x += lanes) {
            hn::StoreU(hn::LoadU(words, right_edges + x) - hn::LoadU(words, left_edges + x), words, cones + x);
        }
        arrange(cones, &table_[layout_.offset(0, y) + layout_.tilted]);
    }

    void store_narrow_table(int entries) {
        const hn::Repartition<std::uint16_t, Words> halves;
        const std::uint32_t* const wide = table_.data();
        std::uint16_t* const narrow = narrow_table_.data();
        for (int at = 0; at < entries; at += 2 * lanes) {
            hn::StoreU(hn::ConcatEven(halves, hn::BitCast(halves, hn::LoadU(words, wide + at + lanes)),
                                      hn::BitCast(halves, hn::LoadU(words, wide + at))),
                       halves, narrow + at);
        }
    }

    /// Leaves the running sums of the squares in the pixel rows from `top` on in `arranged_`.
    void sum_squares(int top, int height) {
        const std::uint32_t* const above = &column_squares_[top * row_length_];
        const std::uint32_t* const below = above + height * row_length_;
        std::uint32_t* const row_sums = row_sums_.data();
        auto carry = hn::Zero(words);
        for (int x = 0, end = entries_; x < end; x += lanes) {
            const auto squares = hn::LoadU(words, below + x) - hn::LoadU(words, above + x);
            hn::StoreU(sums_before(squares, carry), words, row_sums + x);
        }
        arrange(row_sums, arranged_.data());
    }

    const SearchJob& job_;
    int row_length_;
    float least_flat_factor_;
    TableLayout layout_;
    /// In a row of this tile's tables.
    int entries_ = 0;
    Sampler sampler_;
    AlignedVector<std::uint32_t> row_sums_;
    AlignedVector<std::uint32_t> upright_;
    AlignedVector<std::uint32_t> rising_;
    AlignedVector<std::uint32_t> falling_;
    AlignedVector<std::uint32_t> arranged_;
    /// For each pixel, the squares of those above it.
    AlignedVector<std::uint32_t> column_squares_;
    AlignedVector<std::uint32_t> table_;
    AlignedVector<std::uint16_t> narrow_table_;
    AlignedVector<float> normalizers_;
};

}  // namespace tandem::haar::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
