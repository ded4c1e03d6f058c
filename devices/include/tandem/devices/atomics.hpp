#pragma once

// Relaxed atomic operations on 4- and 8-byte values in a view or in scratch memory. Each returns the value from before.
// They are atomic among the items on one device; a dispatch that writes a whole buffer stays on one device for that
// reason.

#include <tandem/devices/kernel.hpp>

#include <atomic>
#include <bit>
#include <concepts>
#include <functional>
#include <type_traits>

namespace tandem {

/// A number of 4 or 8 bytes.
template <class T>
concept AtomicValue = std::is_arithmetic_v<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

/// An integer of 4 or 8 bytes.
template <class T>
concept AtomicInteger = AtomicValue<T> && std::integral<T>;

namespace detail {

// The GPU's functions are overloaded on these types, not on `long`.
template <class T>
using GpuBits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
template <class T>
using GpuOrdered = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<GpuBits<T>>, GpuBits<T>>;

template <class As, class T>
TANDEM_INLINE As* address_as(T& target) {
    return reinterpret_cast<As*>(&target);
}

#if !TANDEM_ON_GPU
template <class T, class Compare>
TANDEM_INLINE T store_if(T& target, T value, Compare is_better) {
    const std::atomic_ref word{target};
    T seen = word.load(std::memory_order_relaxed);
    while (is_better(value, seen) && !word.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
    }
    return seen;
}
#endif

}  // namespace detail

/// Reads a value that other items may be changing. It may be out of date, but is one that was stored.
template <AtomicValue T>
TANDEM_INLINE T atomic_load(const T& source) {
#if TANDEM_ON_GPU
    return source;  // A GPU loads a word in one piece, and an atomic operation in between has it load anew.
#else
    T value;
    __atomic_load(&source, &value, __ATOMIC_RELAXED);
    return value;
#endif
}

/// Stores `value` if `target` holds the bits of `expected`.
template <AtomicValue T>
TANDEM_INLINE T atomic_compare_exchange(T& target, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
#if TANDEM_ON_GPU
    using Bits = detail::GpuBits<T>;
    return std::bit_cast<T>(
        atomicCAS(detail::address_as<Bits>(target), std::bit_cast<Bits>(expected), std::bit_cast<Bits>(value)));
#else
    std::atomic_ref{target}.compare_exchange_strong(expected, value, std::memory_order_relaxed);
    return expected;
#endif
}

/// Stores `value`.
template <AtomicValue T>
TANDEM_INLINE T atomic_exchange(T& target, std::type_identity_t<T> value) {
#if TANDEM_ON_GPU
    using Bits = detail::GpuBits<T>;
    return std::bit_cast<T>(atomicExch(detail::address_as<Bits>(target), std::bit_cast<Bits>(value)));
#else
    return std::atomic_ref{target}.exchange(value, std::memory_order_relaxed);
#endif
}

/// Adds `value`. Integers wrap round.
template <AtomicValue T>
TANDEM_INLINE T atomic_add(T& target, std::type_identity_t<T> value) {
#if TANDEM_ON_GPU
    using Word = std::conditional_t<std::is_floating_point_v<T>, T, detail::GpuBits<T>>;
    return static_cast<T>(atomicAdd(detail::address_as<Word>(target), static_cast<Word>(value)));
#else
    return std::atomic_ref{target}.fetch_add(value, std::memory_order_relaxed);
#endif
}

/// Sets the bits that `value` has.
template <AtomicInteger T>
TANDEM_INLINE T atomic_or(T& target, std::type_identity_t<T> value) {
#if TANDEM_ON_GPU
    return static_cast<T>(atomicOr(detail::address_as<detail::GpuBits<T>>(target), value));
#else
    return std::atomic_ref{target}.fetch_or(value, std::memory_order_relaxed);
#endif
}

/// Clears the bits that `value` lacks.
template <AtomicInteger T>
TANDEM_INLINE T atomic_and(T& target, std::type_identity_t<T> value) {
#if TANDEM_ON_GPU
    return static_cast<T>(atomicAnd(detail::address_as<detail::GpuBits<T>>(target), value));
#else
    return std::atomic_ref{target}.fetch_and(value, std::memory_order_relaxed);
#endif
}

/// Stores `value` if it is less.
template <AtomicInteger T>
TANDEM_INLINE T atomic_min(T& target, std::type_identity_t<T> value) {
#if TANDEM_ON_GPU
    return static_cast<T>(atomicMin(detail::address_as<detail::GpuOrdered<T>>(target), value));
#else
    return detail::store_if(target, value, std::less{});
#endif
}

/// Stores `value` if it is greater.
template <AtomicInteger T>
TANDEM_INLINE T atomic_max(T& target, std::type_identity_t<T> value) {
#if TANDEM_ON_GPU
    return static_cast<T>(atomicMax(detail::address_as<detail::GpuOrdered<T>>(target), value));
#else
    return detail::store_if(target, value, std::greater{});
#endif
}

}  // namespace tandem
