// Highway includes this file once for each instruction set.
#if defined(TANDEM_HAAR_SIMD_SAMPLER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_HAAR_SIMD_SAMPLER_INL
#undef TANDEM_HAAR_SIMD_SAMPLER_INL
#else
#define TANDEM_HAAR_SIMD_SAMPLER_INL
#endif

#include "search_job.hpp"

#include <hwy/highway.h>
#include <boost/align/aligned_allocator.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace tandem::haar::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A vector that straddles two cache lines takes twice as long to load or store.
template <class T>
using AlignedVector = std::vector<T, boost::alignment::aligned_allocator<T, 64>>;

using Words = hn::CappedTag<std::uint32_t, 16>;
inline constexpr int words_per_block = 4;

/// A vector is made of blocks of 128 bits, within which its lanes are cheap to shuffle. This loads each block from
/// where `start_of` says for the number of its first lane.
template <class Tag, class StartOf>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const StartOf& start_of, int first_lane = 0) {
    if constexpr (hn::MaxLanes(Tag{}) * sizeof(hn::TFromD<Tag>) == 16) {
        return hn::LoadU(tag, start_of(first_lane));
    } else {
        const hn::Half<Tag> half;
        return hn::Combine(tag, load_blocks(half, start_of, first_lane + hn::MaxLanes(half)),
                           load_blocks(half, start_of, first_lane));
    }
}

/// Makes the pixels of a tile from the image, a row at a time: it blends two rows, and then two columns of that.
class Sampler {
public:
    /// No tile may be as wide as `row_length` less two vectors.
    Sampler(const SearchJob& job, int row_length)
        : job_(job),
          blended_(job.image_width + 4 * lanes),
          starts_(row_length),
          shuffles_(row_length),
          weights_(row_length) {}

    void start(const Tile& tile) {
        const Tap* const taps = job_.taps + tile.first_column_tap;
        row_taps_ = job_.taps + tile.first_row_tap;
        width_ = tile.width;
        first_column_ = taps[0].first();
        last_column_ = taps[width_ - 1].first() + 1;
        std::transform(taps, taps + width_, starts_.begin(), [first = first_column_](Tap tap) {
            return static_cast<int>(sizeof(Blend)) * (tap.first() - first);
        });
        std::fill_n(&starts_[width_], 2 * lanes, starts_[width_ - 1]);
        std::transform(taps, taps + width_, weights_.begin(),
                       [](Tap tap) { return (Tap::full_weight - tap.second_weight()) | tap.second_weight() << 16; });
        pixels_per_load_ = words_per_block;
        while (!make_shuffles()) pixels_per_load_ /= 2;
    }

    /// Calls `use(x, left, right)` for each two vectors of the row and of one more pixel, which like any past it means
    /// nothing.
    template <class Use>
    HWY_INLINE void sample_row(int y, const Use& use) {
        blend_rows(row_taps_[y]);
        switch (pixels_per_load_) {
            case 4: return blend_columns<4>(use);
            case 2: return blend_columns<2>(use);
            default: return blend_columns<1>(use);
        }
    }

private:
    /// A blend of two rows, less `bias`, since the instruction that blends two columns takes signed numbers.
    using Blend = std::int16_t;
    static constexpr int bias = 1 << 15;
    static constexpr Words words{};
    static constexpr hn::RebindToSigned<Words> integers{};
    static constexpr hn::Repartition<Blend, Words> blends{};
    static constexpr int lanes = hn::MaxLanes(words);

    /// Returns whether each load of a block has the pairs of all its pixels.
    bool make_shuffles() {
        const auto first_of_load =
            hn::IndicesFromVec(integers, hn::Iota(integers, 0) & hn::Set(integers, -pixels_per_load_));
        const auto last_in_block = hn::Set(integers, (words_per_block - 1) * sizeof(std::uint32_t));
        auto farthest = hn::Zero(integers);
        for (int x = 0; x <= width_ + lanes; x += lanes) {
            const auto starts = hn::Load(integers, &starts_[x]);
            const auto in_block = starts - hn::TableLookupLanes(starts, first_of_load);
            farthest = hn::Max(farthest, in_block);
            hn::Store(hn::Set(words, 0x0302'0100) + hn::Set(words, 0x0101'0101) * hn::BitCast(words, in_block), words,
                      &shuffles_[x]);
        }
        return hn::AllFalse(integers, farthest > last_in_block);
    }

    void blend_rows(Tap tap) {
        const hn::Rebind<std::uint8_t, decltype(blends)> bytes;
        const std::uint8_t* const upper = job_.pixels + tap.first() * job_.image_width + first_column_;
        const std::uint8_t* const lower = upper + job_.image_width;
        const auto upper_weight = hn::Set(blends, Tap::full_weight - tap.second_weight());
        const auto lower_weight = hn::Set(blends, tap.second_weight());
        Blend* const blended = blended_.data();
        const int last = last_column_ - first_column_;
        // A whole vector may run on into the next row, but not past the last pixel that there is.
        const int last_vector = static_cast<int>(job_.pixels + job_.pixel_count - lower) - 2 * lanes;
        int x = 0;
        for (const int end = std::min(last, last_vector); x <= end; x += 2 * lanes) {
            // For the tile to the right. Its rows are too short for the processor to see a pattern.
            for (const std::uint8_t* row : {upper, lower})
                __builtin_prefetch(row + std::min(x + last, last_vector), 0, 2);
            hn::StoreU(hn::PromoteTo(blends, hn::LoadU(bytes, upper + x)) * upper_weight +
                           hn::PromoteTo(blends, hn::LoadU(bytes, lower + x)) * lower_weight + hn::Set(blends, -bias),
                       blends, blended + x);
        }
        for (; x <= last; ++x) blended[x] = tap.blend(upper[x], lower[x]) - bias;
    }

    /// The two blends that each pixel of a vector lies between. A gather would be slower.
    template <int pixels_per_load>
    static HWY_INLINE hn::Vec<Words> load_pairs(const std::uint8_t* blended, const std::int32_t* starts,
                                                hn::Vec<Words> shuffles) {
        const auto from = [&](int pixel) HWY_ATTR {
            const auto start_of = [&](int byte) { return blended + starts[byte / 4 + pixel]; };
            return hn::TableLookupBytes(load_blocks(hn::Repartition<std::uint8_t, Words>{}, start_of), shuffles);
        };
        const auto in_block = hn::Iota(integers, 0) & hn::Set(integers, words_per_block - 1);
        auto pairs = from(0);
        for (int pixel = pixels_per_load; pixel < words_per_block; pixel += pixels_per_load)
            pairs = hn::IfThenElse(hn::RebindMask(words, in_block < hn::Set(integers, pixel)), pairs, from(pixel));
        return pairs;
    }

    template <int pixels_per_load, class Use>
    HWY_INLINE void blend_columns(const Use& use) const {
        const auto* const blended = reinterpret_cast<const std::uint8_t*>(blended_.data());
        const std::int32_t* const starts = starts_.data();
        const std::uint32_t* const shuffles = shuffles_.data();
        const std::uint32_t* const weights = weights_.data();
        const auto pixels_at = [&](int x) HWY_ATTR {
            const auto pairs = load_pairs<pixels_per_load>(blended, starts + x, hn::Load(words, shuffles + x));
            auto others = hn::Zero(integers);
            const auto some = hn::ReorderWidenMulAccumulate(integers, hn::BitCast(blends, pairs),
                                                            hn::BitCast(blends, hn::Load(words, weights + x)),
                                                            hn::Zero(integers), others);
            const auto sums =
                hn::RearrangeToOddPlusEven(some, others) + hn::Set(integers, bias * Tap::full_weight + Tap::blend_half);
            return hn::BitCast(words, hn::ShiftRight<Tap::blend_bits>(sums));
        };
        for (int x = 0, end = width_; x <= end; x += 2 * lanes) use(x, pixels_at(x), pixels_at(x + lanes));
    }

    const SearchJob& job_;
    AlignedVector<Blend> blended_;

    // Of the tile.
    const Tap* row_taps_ = nullptr;
    int width_ = 0;
    int first_column_ = 0;
    int last_column_ = 0;
    /// The pairs of so many pixels lie within one block: 4 up to a scale of 2, and 2 up to one of 6.
    int pixels_per_load_ = 0;

    // For each of its columns.
    /// The byte at which its pair starts in `blended_`.
    AlignedVector<std::int32_t> starts_;
    /// The pair's four bytes in its block.
    AlignedVector<std::uint32_t> shuffles_;
    /// Those of both, in 16 bits each.
    AlignedVector<std::uint32_t> weights_;
};

}  // namespace tandem::haar::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
