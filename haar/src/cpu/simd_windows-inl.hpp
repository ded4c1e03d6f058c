// Highway includes this file once for each instruction set.
#if defined(TANDEM_HAAR_SIMD_WINDOWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_HAAR_SIMD_WINDOWS_INL
#undef TANDEM_HAAR_SIMD_WINDOWS_INL
#else
#define TANDEM_HAAR_SIMD_WINDOWS_INL
#endif

#include "cpu/simd_tables-inl.hpp"
#include "rounding.hpp"

#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <span>

HWY_BEFORE_NAMESPACE();
namespace tandem::haar::cpu::HWY_NAMESPACE {

/// The vectors for so many windows. Each has a lane of 16 bits, so what takes 32 comes in two halves.
template <int count>
struct Lanes {
    using Shorts = hn::CappedTag<std::int16_t, count>;
    using Integers = hn::RepartitionToWide<Shorts>;
    using Floats = hn::RebindToFloat<Integers>;
    static constexpr int lanes = count;
    static constexpr Shorts shorts{};
    static constexpr Integers integers{};
    static constexpr Floats floats{};
};

/// Of a window in its tile.
struct Place {
    int column = 0;
    int row = 0;
};

// The two ways for a vector to hold windows. Each reads an entry relative to each window's own.

/// Windows side by side, whose entries are so too. It costs nothing to set up, but some lanes hold dead windows.
template <int count>
class Run : public Lanes<count> {
public:
    static constexpr bool may_have_wide_entries = true;

    Run() = default;
    Run(const SimdTables& tables, Place first)
        : narrow_(reinterpret_cast<const std::int16_t*>(tables.narrow_entries(first.column, first.row))),
          wide_(reinterpret_cast<const std::int32_t*>(tables.wide_entries(first.column, first.row))),
          normalizers_(tables.normalizers(first.column, first.row)) {}

    HWY_INLINE auto narrow(std::size_t offset, std::size_t more = 0) const {
        return hn::LoadU(this->shorts, narrow_ + offset + more);
    }
    /// Of the left half of the windows, or of the right. Only for a model that `has_large_features`.
    HWY_INLINE auto wide(std::size_t offset, int half) const {
        return hn::LoadU(this->integers, wide_ + offset + half * count / 2);
    }
    const float* normalizers() const { return normalizers_; }

private:
    const std::int16_t* narrow_ = nullptr;
    const std::int32_t* wide_ = nullptr;
    const float* normalizers_ = nullptr;
};

/// Windows from anywhere in the tile. All their narrow entries are copied so that they lie side by side, which pays if
/// many nodes read them.
template <int count>
class Pack : public Lanes<count> {
public:
    static constexpr bool may_have_wide_entries = false;
    /// Entries are copied in blocks of so many, as a vector's lanes are shuffled within 128 bits.
    static constexpr int block = 8;

    /// How many blocks of each window a `fill` copies.
    static int blocks_per_window(const TableLayout& layout, Size window) {
        return (window.height + 1) * planes_of(layout) * divide_up(divide_up(window.width + 1, layout.step), block);
    }

    /// Takes from one to `count` windows.
    void fill(const SimdTables& tables, Size window, std::span<const Place> places) {
        const TableLayout& layout = tables.layout();
        // Entries keep their offsets, so that the nodes serve here too. Those of other windows are never touched.
        const int entries = layout.pitch * (window.height + 1) + block;
        if (entries > capacity_) narrow_ = hwy::AllocateAligned<std::int16_t>(count * (capacity_ = entries));
        if (!narrow_) throw std::bad_alloc{};
        for (int lane = 0; lane < count; ++lane) {
            const auto [column, row] = places[std::min<std::size_t>(lane, places.size() - 1)];
            windows_[lane] = layout.window_offset(column, row);
            normalizers_[lane] = *tables.normalizers(column, row);
        }
        const auto* const table = reinterpret_cast<const std::int16_t*>(tables.narrow_entries(0, 0));
        for (int plane = 0; plane < planes_of(layout); ++plane) {
            const int length = divide_up(window.width + 1 - plane % layout.step, layout.step);
            for (int done = 0; done < length; done += block) {
                const auto copy = length - done == 1           ? &Pack::copy_down<1>
                                  : length - done <= block / 2 ? &Pack::copy_down<block / 2>
                                                               : &Pack::copy_down<block>;
                (this->*copy)(table, plane * layout.plane + done, layout.pitch, window.height + 1);
            }
        }
    }

    HWY_INLINE auto narrow(std::size_t offset, std::size_t more = 0) const {
        return hn::Load(this->shorts, narrow_.get() + offset * count + more * count);
    }
    const float* normalizers() const { return normalizers_; }

private:
    static int planes_of(const TableLayout& layout) { return layout.step * (layout.tilted != 0 ? 2 : 1); }

    /// Copies so many entries of each row.
    template <int entries>
    void copy_down(const std::int16_t* table, std::size_t offset, std::size_t pitch, int rows) {
        std::int16_t* const pack = narrow_.get();
        for (; rows > 0; --rows, offset += pitch) transpose<entries>(table + offset, pack + offset * count);
    }

    /// Interleaving each vector of the first half with its fellow in the second, three times over, transposes 8 by 8.
    /// The compiler drops what only the later entries need.
    template <int entries>
    HWY_INLINE void transpose(const std::int16_t* HWY_RESTRICT from, std::int16_t* HWY_RESTRICT to) const {
        using Vector = hn::Vec<typename Lanes<count>::Shorts>;
        Vector rows[block];
        for (int lane = 0; lane < block; ++lane)
            rows[lane] = load_blocks(this->shorts, [&](int first) { return from + windows_[first + lane]; });
        for (int round = 0; round < 3; ++round) {
            Vector mixed[block];
            for (int i = 0; i < block / 2; ++i) {
                mixed[2 * i] = hn::InterleaveLower(this->shorts, rows[i], rows[block / 2 + i]);
                mixed[2 * i + 1] = hn::InterleaveUpper(this->shorts, rows[i], rows[block / 2 + i]);
            }
            for (int i = 0; i < block; ++i) rows[i] = mixed[i];
        }
        for (int entry = 0; entry < entries; ++entry) hn::Store(rows[entry], this->shorts, to + entry * count);
    }

    hwy::AlignedFreeUniquePtr<std::int16_t[]> narrow_;
    int capacity_ = 0;
    std::int32_t windows_[count] = {};
    float normalizers_[count] = {};
};

}  // namespace tandem::haar::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
