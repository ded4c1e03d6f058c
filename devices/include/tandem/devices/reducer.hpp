#pragma once

#include <tandem/devices/bins.hpp>
#include <tandem/devices/view_check.hpp>

#include <cstddef>

namespace tandem {
namespace detail {

/// What one element of each of a kernel's reductions may take together.
inline constexpr std::size_t max_reduced_bytes = 256;

struct StrayBin {
    Index number = 0;
    bool is_set = false;
};

/// Where a thread combines what is added to the bins of a reduction.
template <class T>
struct Bins {
    /// The first of those with these numbers.
    T* totals = nullptr;
    Range numbers = {};
    /// Counted from 1.
    int access = 0;
    /// On the host: other threads add to them too.
    bool are_shared = false;
    /// The rest is for a GPU. Where the block has totals of its own in scratch memory, or -1.
    int scratch_offset = -1;
    unsigned* locks = nullptr;
    /// Where the thread keeps a number that is none of them, which it reports when it ends.
    StrayBin* stray = nullptr;
};

TANDEM_INLINE Violation no_such_bin(Index bin, Range bins, int access) {
    return {access, Violation::Kind::no_such_bin, Box{Range{bin, bin}}, bins};
}

}  // namespace detail

/// A kernel's way to contribute to a reduction. The values are combined in any order. In a workgroup kernel, use it
/// inside a phase.
template <class T, class Operation = Sum>
class Reducer {
public:
    using Value = T;
    using Operator = Operation;

    /// For Tandem's own classes.
    TANDEM_INLINE Reducer(const Operation& operation, T* total, const detail::Bins<T>& bins)
        : operation_(operation), total_(total), bins_(bins) {}

    /// Adds to the one total, or to the first of several. That is fast: each thread keeps its part in a register.
    TANDEM_INLINE void add(const T& value) const { *total_ = operation_(*total_, value); }

    /// Adds to one element of the buffer. The task fails if the footprint has none of that index.
    TANDEM_INLINE void add(Index bin, const T& value) const {
        const auto index = static_cast<std::uint64_t>(bin) - static_cast<std::uint64_t>(bins_.numbers.first);
        const bool is_stray = index >= static_cast<std::uint64_t>(size());
#if TANDEM_ON_GPU
        if (is_stray) return static_cast<void>(*bins_.stray = {bin, true});
        extern __shared__ __align__(128) std::byte scratch[];
        if constexpr (detail::is_one_word<T>) {
            if (bins_.scratch_offset >= 0) {
                T* const near = reinterpret_cast<T*>(scratch + bins_.scratch_offset);
                return detail::combine_in_scratch(near[static_cast<unsigned>(index)], value, operation_);
            }
        }
        if (size() == 1) return add(value);
#else
        if (is_stray) detail::raise(detail::no_such_bin(bin, bins_.numbers, bins_.access));
        asm volatile("");  // Items may meet in a bin, so their loop must not be vectorised.
        if (!bins_.are_shared) return static_cast<void>(bins_.totals[index] = operation_(bins_.totals[index], value));
#endif
        detail::combine_atomically(bins_.totals[index], value, operation_, bins_.locks);
    }

    /// The number of bins.
    TANDEM_INLINE Index size() const {
        return bins_.numbers.size();
    }

    /// For a native body: where the device is to store all the totals of its chunk.
    TANDEM_INLINE T* total() const {
        return total_;
    }

private:
    Operation operation_;
    T* total_;
    detail::Bins<T> bins_;
};

namespace detail {

template <class Parameter>
inline constexpr bool is_reducer = false;
template <class T, class Operation>
inline constexpr bool is_reducer<Reducer<T, Operation>> = true;

/// 0 for any other kind of parameter.
template <class Parameter>
inline constexpr std::size_t reduced_bytes = 0;
template <class T, class Operation>
inline constexpr std::size_t reduced_bytes<Reducer<T, Operation>> = (sizeof(T) + 15) / 16 * 16;

}  // namespace detail
}  // namespace tandem
