#pragma once

#include <tandem/devices/kernel.hpp>

#include <cstddef>
#include <limits>

namespace tandem {

/// The operations that know their own identity.
struct Sum {
    template <class T>
    static constexpr T identity() {
        return T{};
    }
    template <class T>
    TANDEM_INLINE T operator()(const T& one, const T& other) const {
        return one + other;
    }
};

struct Minimum {
    template <class T>
    static constexpr T identity() {
        using Limits = std::numeric_limits<T>;
        static_assert(Limits::is_specialized, "this type has no known largest value: give the identity");
        return Limits::has_infinity ? Limits::infinity() : Limits::max();
    }
    template <class T>
    TANDEM_INLINE T operator()(const T& one, const T& other) const {
        return other < one ? other : one;
    }
};

struct Maximum {
    template <class T>
    static constexpr T identity() {
        using Limits = std::numeric_limits<T>;
        static_assert(Limits::is_specialized, "this type has no known least value: give the identity");
        return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    }
    template <class T>
    TANDEM_INLINE T operator()(const T& one, const T& other) const {
        return one < other ? other : one;
    }
};

namespace detail {

/// What the totals of all the reductions of one kernel may take together.
inline constexpr std::size_t max_reduced_bytes = 256;

template <class T, class Operation>
struct ReductionRule {
    Operation operation;
    T identity;
};

}  // namespace detail

/// A kernel's way to contribute to a reduction. Each thread has a total of its own, and those are combined afterwards
/// in any order. In a workgroup kernel, use it inside a phase.
template <class T, class Operation = Sum>
class Reducer {
public:
    using Value = T;
    using Rule = detail::ReductionRule<T, Operation>;

    TANDEM_INLINE Reducer(const Operation& operation, T* total) : operation_(operation), total_(total) {}

    TANDEM_INLINE void add(const T& value) const { *total_ = operation_(*total_, value); }

    /// For a native body: where the device is to store the total of the whole chunk.
    TANDEM_INLINE T* total() const { return total_; }

private:
    Operation operation_;
    T* total_;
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
