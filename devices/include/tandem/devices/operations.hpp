#pragma once

#include <tandem/devices/kernel.hpp>

#include <cstddef>
#include <limits>

namespace tandem {

/// The default operation of a reduction. Its identity is `T{}`.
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

/// Its identity is infinity, or else the largest value.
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

/// Its identity is minus infinity, or else the least value.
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

}  // namespace tandem
