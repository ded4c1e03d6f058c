#pragma once

#include <tandem/devices/gpu/intrinsics.hpp>
#include <tandem/devices/kernel.hpp>

#include <bit>
#include <cstdint>
#include <type_traits>

namespace tandem {

/// One bit for each lane of a warp, lane 0 lowest.
using LaneMask = std::uint64_t;

/// The widest warp of any device, for the size of an array.
inline constexpr int max_warp_size = 64;

/// The number of lanes in `mask`.
TANDEM_INLINE int count_lanes(LaneMask mask) {
#if TANDEM_ON_GPU
    return __popcll(mask);
#else
    return __builtin_popcountll(mask);
#endif
}

/// The lowest lane in `mask`, which must not be empty.
TANDEM_INLINE int first_lane(LaneMask mask) {
#if TANDEM_ON_GPU
    return __ffsll(static_cast<long long>(mask)) - 1;
#else
    return __builtin_ctzll(mask);
#endif
}

/// The lanes from 0 up to, and without, `lane`.
TANDEM_INLINE LaneMask lanes_below(int lane) {
    return lane >= max_warp_size ? ~LaneMask{0} : (LaneMask{1} << lane) - 1;
}

/// A value for each lane of a warp: a register on a GPU, an array elsewhere. A lane may index only its own.
template <class T>
class PerLane {
public:
    TANDEM_INLINE T& operator[](int lane) { return values_[TANDEM_ON_GPU ? 0 : lane]; }
    TANDEM_INLINE const T& operator[](int lane) const { return values_[TANDEM_ON_GPU ? 0 : lane]; }

private:
    T values_[TANDEM_ON_GPU ? 1 : max_warp_size];
};

/// The items of a workgroup that run in step. Functions given to `map` and `for_each_lane` run once for each lane. The
/// code around them is *uniform*: every lane runs it on a GPU and one thread runs it on a CPU, so it may compute and
/// branch on values that all lanes share, but must not write to memory.
class Warp {
public:
    /// This warp's number within its workgroup, and how many the workgroup has.
    TANDEM_INLINE int index() const { return index_; }
    TANDEM_INLINE int count() const { return count_; }
    /// The lanes of this warp: the device's warp width (32 or 64), or fewer in the last warp of a workgroup.
    TANDEM_INLINE int size() const { return size_; }
    /// The position within the workgroup of the item in `lane`.
    TANDEM_INLINE int rank(int lane) const { return index_ * width_ + lane; }

    /// Calls `function(lane)` in each lane. What it writes is then visible to the whole warp.
    template <class Function>
    TANDEM_INLINE void for_each_lane(Function&& function) const {
#if TANDEM_ON_GPU
        detail::gpu::synchronize_warp(lanes());  // No lane still reads what this step overwrites.
        function(lane_);
        detail::gpu::synchronize_warp(lanes());
#else
        for (int lane = 0; lane < size_; ++lane) function(lane);
#endif
    }

    /// The values of `function(lane)`.
    template <class Function>
    TANDEM_INLINE auto map(Function&& function) const {
        PerLane<std::decay_t<decltype(function(0))>> result;
#if TANDEM_ON_GPU
        result[lane_] = function(lane_);
#else
        for_each_lane([&](int lane) { result[lane] = function(lane); });
#endif
        return result;
    }

    /// The lanes whose vote is true.
    TANDEM_INLINE LaneMask ballot(const PerLane<bool>& votes) const {
#if TANDEM_ON_GPU
        return detail::gpu::ballot(lanes(), votes[lane_]);
#else
        LaneMask mask = 0;
        for_each_lane([&](int lane) { mask |= static_cast<LaneMask>(votes[lane]) << lane; });
        return mask;
#endif
    }

    /// The value of lane `source`.
    template <class T>
    TANDEM_INLINE T shuffle(const PerLane<T>& values, int source) const {
#if TANDEM_ON_GPU
        return detail::gpu::shuffle(lanes(), values[lane_], source);
#else
        return values[source];
#endif
    }

    /// As `shuffle`, for 4 bytes and a `source` that all lanes share. It pays where the result is an offset into
    /// scratch, which a GPU can then add to each lane's address at no cost.
    template <class T>
    TANDEM_INLINE T broadcast(const PerLane<T>& values, int source) const {
        static_assert(sizeof(T) == sizeof(unsigned));
#if TANDEM_ON_GPU
        if (size_ == detail::gpu::warp_width) {
            return std::bit_cast<T>(
                detail::gpu::broadcast_in_full_warp(std::bit_cast<unsigned>(values[lane_]), source, lane_));
        }
#endif
        return shuffle(values, source);
    }

    /// For each lane, the value of lane `sources[lane]`.
    template <class T>
    TANDEM_INLINE PerLane<T> shuffle(const PerLane<T>& values, const PerLane<int>& sources) const {
        return map([&](int lane) { return shuffle(values, sources[lane]); });
    }

    /// The sum over all lanes. The order of the additions differs between devices.
    template <class T>
    TANDEM_INLINE T sum(const PerLane<T>& values) const {
#if TANDEM_ON_GPU
        if (size_ == detail::gpu::warp_width) return detail::gpu::sum_of_full_warp(values[lane_], lane_);
#endif
        T total = shuffle(values, 0);
        for (int lane = 1; lane < size_; ++lane) total += shuffle(values, lane);
        return total;
    }

private:
    template <int Dimensions>
    friend class Group;

    /// `lane` is the calling thread's on a GPU, and unused elsewhere.
    TANDEM_INLINE Warp(int index, int group_size, int width, int lane)
        : index_(index),
          count_((group_size + width - 1) / width),
          size_(group_size - index * width < width ? group_size - index * width : width),
          width_(width),
          lane_(lane) {}

    /// One of `count` warps that all have `width` lanes.
    TANDEM_INLINE static Warp full(int index, int count, int width, int lane) {
        Warp warp{index, count * width, width, lane};
        warp.size_ = width;
        return warp;
    }

    TANDEM_INLINE LaneMask lanes() const {
        return lanes_below(size_);
    }

    int index_;
    int count_;
    int size_;
    int width_;
    [[maybe_unused]] int lane_;
};

}  // namespace tandem
