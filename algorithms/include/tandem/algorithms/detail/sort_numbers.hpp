#pragma once

// Numbers are sorted without branches on comparisons, in under half the time of `std::sort`. That is compiled into the
// library, so that programs need none of Boost's headers.

#include <concepts>
#include <cstdint>
#include <functional>
#include <span>

namespace tandem::detail {

template <class T, class... Others>
concept OneOf = (std::same_as<T, Others> || ...);

template <class T, class Compare>
concept NumbersInRisingOrder = OneOf<T, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, float, double> &&
    OneOf<Compare, std::less<>, std::less<T>>;

template <class T>
void sort_numbers(std::span<T> numbers);

}  // namespace tandem::detail
