#pragma once

#include <tandem/queues/range.hpp>

namespace tandem {

/// A range of indices in each of three dimensions. Those that it does not use have the one index 0.
struct Box {
    Range ranges[3] = {{0, 0}, {0, 1}, {0, 1}};

    constexpr Box() = default;
    constexpr explicit Box(Range x) : ranges{x, {0, 1}, {0, 1}} {}

    constexpr Range operator[](int dimension) const { return ranges[dimension]; }
    constexpr bool empty() const { return ranges[0].empty() || ranges[1].empty() || ranges[2].empty(); }
    constexpr bool overlaps(const Box& other) const {
        return ranges[0].overlaps(other[0]) && ranges[1].overlaps(other[1]) && ranges[2].overlaps(other[2]);
    }
    constexpr bool contains(const Box& other) const {
        return other.empty() ||
               (ranges[0].contains(other[0]) && ranges[1].contains(other[1]) && ranges[2].contains(other[2]));
    }

    /// This box with another range in one dimension.
    constexpr Box with(int dimension, Range range) const {
        Box result = *this;
        result.ranges[dimension] = range;
        return result;
    }

    /// The smallest box that contains both.
    constexpr Box hull(const Box& other) const {
        if (empty() || other.empty()) return empty() ? other : *this;
        Box result;
        for (int dimension = 0; dimension < 3; ++dimension)
            result.ranges[dimension] = ranges[dimension].hull(other[dimension]);
        return result;
    }

    friend constexpr bool operator==(const Box&, const Box&) = default;
};

namespace detail {

/// Calls `function(const Box&)` for up to six separate boxes that make up `box` without `hole`.
template <class Function>
constexpr void visit_difference(Box box, const Box& hole, Function function) {
    if (!box.overlaps(hole)) return function(box);
    for (int dimension = 2; dimension >= 0; --dimension) {
        const Range all = box[dimension];
        const Range shared = all.intersection(hole[dimension]);
        if (all.first < shared.first) function(box.with(dimension, {all.first, shared.first}));
        if (shared.last < all.last) function(box.with(dimension, {shared.last, all.last}));
        box.ranges[dimension] = shared;
    }
}

}  // namespace detail
}  // namespace tandem
