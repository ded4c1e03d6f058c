#pragma once

#include <bit>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace tandem::haar {

/// Sorts by key, a byte at a time. For a few thousand items that beats a sort by comparisons, whose branches cannot be
/// predicted.
template <class Value>
void radix_sort(std::vector<std::pair<std::uint64_t, Value>>& items) {
    constexpr int digit_bits = 8;
    constexpr unsigned digits = 1 << digit_bits;
    std::uint64_t varying = 0;
    for (const auto& item : items) varying |= item.first ^ items.front().first;

    std::vector<std::pair<std::uint64_t, Value>> sorted(items.size());
    while (varying != 0) {
        // Bits that all keys share need no pass.
        const int shift = std::countr_zero(varying);
        varying &= ~(std::uint64_t{digits - 1} << shift);
        std::uint32_t starts[digits] = {};
        for (const auto& item : items) ++starts[(item.first >> shift) % digits];
        std::exclusive_scan(starts, starts + digits, starts, 0U);
        for (const auto& item : items) sorted[starts[(item.first >> shift) % digits]++] = item;
        items.swap(sorted);
    }
}

}  // namespace tandem::haar
