#pragma once

#include <cstdint>

namespace tandem {

/// Counts and indexes items and elements. Signed, so that `i - 1` means what it says.
using Index = std::int64_t;

/// The indices from `first` up to, and without, `last`.
struct Range {
    Index first = 0;
    Index last = 0;

    constexpr Index size() const { return last - first; }
    constexpr bool empty() const { return last <= first; }
    constexpr bool contains(Index index) const { return first <= index && index < last; }
    constexpr bool contains(Range other) const { return other.empty() || (first <= other.first && other.last <= last); }
    constexpr bool overlaps(Range other) const { return !intersection(other).empty(); }

    /// The indices in both. Its size is never negative.
    constexpr Range intersection(Range other) const {
        const Index from = first > other.first ? first : other.first;
        const Index to = last < other.last ? last : other.last;
        return {from, to > from ? to : from};
    }

    /// The smallest range that contains both.
    constexpr Range hull(Range other) const {
        if (empty()) return other;
        if (other.empty()) return *this;
        return {first < other.first ? first : other.first, last > other.last ? last : other.last};
    }

    /// Both ends times `factor`, and both ends plus `by`.
    constexpr Range scaled(Index factor) const { return {first * factor, last * factor}; }
    constexpr Range shifted(Index by) const { return {first + by, last + by}; }

    friend constexpr bool operator==(Range, Range) = default;
};

/// `count / divisor`, rounded up, for a count that is not negative.
constexpr Index divide_up(Index count, Index divisor) {
    return count / divisor + (count % divisor != 0 ? 1 : 0);
}

}  // namespace tandem
