// Highway includes this file once for each instruction set.
#if defined(TANDEM_HAAR_SIMD_SUMMED_TABLE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_HAAR_SIMD_SUMMED_TABLE_INL
#undef TANDEM_HAAR_SIMD_SUMMED_TABLE_INL
#else
#define TANDEM_HAAR_SIMD_SUMMED_TABLE_INL
#endif

#include "cpu/simd_sampler-inl.hpp"
#include "plan/tile.hpp"

#include <hwy/highway.h>

#include <algorithm>

HWY_BEFORE_NAMESPACE();
namespace tandem::haar::cpu::HWY_NAMESPACE {

/// A tile's summed-area tables, upright and tilted, made row by row from the running sums of its pixels.
///
/// Loops run in whole vectors, and so past the end of a row. What they write there is either never used, or is
/// written again afterwards.
template <class Entry>
class SummedTable {
public:
    /// No tile may be as wide as `row_length` less two vectors.
    SummedTable(int row_length, int max_pitch, int max_height)
        : row_sums_(row_length),
          upright_(row_length),
          rising_(row_length + max_height),
          falling_(row_length + max_height),
          cones_(row_length),
          table_(max_pitch * (max_height + 1) + row_length) {}

    void start(const Tile& tile, const TableLayout& layout) {
        layout_ = layout;
        entries_ = tile.width + 1;
        height_ = tile.height;
        for (auto* sums : {&row_sums_, &upright_, &rising_, &falling_}) std::ranges::fill(*sums, 0);
        store_row(0);
    }

    /// To be filled before each `store_row`: for each entry, the sum of the pixels before it in the row just above.
    Entry* row_sums() { return row_sums_.data(); }

    void store_row(int y) {
        accumulate(upright_.data());
        arrange(upright_.data(), &table_[layout_.offset(0, y)]);
        if (layout_.tilted != 0) store_tilted_row(y);
    }

    const Entry* entries(int column, int row) const { return &table_[layout_.window_offset(column, row)]; }

private:
    static constexpr hn::Repartition<Entry, Words> tag{};
    static constexpr int lanes = hn::MaxLanes(tag);

    /// Adds `row_sums_` to a row of sums.
    void accumulate(Entry* sums) const {
        const Entry* const row_sums = row_sums_.data();
        for (int x = 0, end = entries_; x < end; x += lanes)
            hn::StoreU(hn::LoadU(tag, sums + x) + hn::Load(tag, row_sums + x), tag, sums + x);
    }

    /// Copies a row of entries into the order of the table's layout.
    void arrange(const Entry* from, Entry* to) const {
        const int end = entries_;
        const auto at = [&](int x) HWY_ATTR { return hn::Load(tag, from + x); };
        if (layout_.step == 1) {
            for (int x = 0; x < end; x += lanes) hn::StoreU(at(x), tag, to + x);
            return;
        }
        Entry* const odd = to + layout_.offset(1, 0);
        for (int x = 0; x < end; x += 2 * lanes) hn::StoreU(hn::ConcatEven(tag, at(x + lanes), at(x)), tag, to + x / 2);
        for (int x = 0; x < end; x += 2 * lanes) hn::StoreU(hn::ConcatOdd(tag, at(x + lanes), at(x)), tag, odd + x / 2);
    }

    /// The sum over a cone is that of the row sums along its right edge, less those along its left edge. Each edge
    /// keeps its place in `rising_` or `falling_` from row to row. Where an edge enters the tile does not matter: the
    /// corners of a tilted rectangle lie on its edges in pairs of opposite sign.
    void store_tilted_row(int y) {
        Entry* const right_edges = &rising_[y];
        Entry* const left_edges = &falling_[height_ - y];
        accumulate(right_edges);
        accumulate(left_edges + 1);
        Entry* const cones = cones_.data();
        for (int x = 0, end = entries_; x < end; x += lanes)
            hn::Store(hn::LoadU(tag, right_edges + x) - hn::LoadU(tag, left_edges + x), tag, cones + x);
        arrange(cones, &table_[layout_.offset(0, y) + layout_.tilted]);
    }

    TableLayout layout_;
    /// In a row of this tile's tables.
    int entries_ = 0;
    int height_ = 0;
    AlignedVector<Entry> row_sums_;
    AlignedVector<Entry> upright_;
    AlignedVector<Entry> rising_;
    AlignedVector<Entry> falling_;
    AlignedVector<Entry> cones_;
    AlignedVector<Entry> table_;
};

}  // namespace tandem::haar::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
