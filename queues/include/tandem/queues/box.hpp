#pragma once

#include <tandem/queues/range.hpp>

#include <cstddef>

namespace tandem {

/// A block of a grid or a buffer: `Box{{x0, y0}, {x1, y1}}` has the places with x0 <= x < x1 and y0 <= y < y1.
/// Dimension 0 runs fastest in memory. In the dimensions that it does not name, a box has the one index 0.
struct Box {
    Range ranges[3] = {{0, 0}, {0, 1}, {0, 1}};

    constexpr Box() = default;
    constexpr explicit Box(Range x) : ranges{x, {0, 1}, {0, 1}} {}
    template <std::size_t Dimensions>
    constexpr Box(const Index (&first)[Dimensions], const Index (&last)[Dimensions]) {
        static_assert(Dimensions <= 3, "a box has 1 to 3 dimensions");
        for (std::size_t dimension = 0; dimension < Dimensions; ++dimension)
            ranges[dimension] = {first[dimension], last[dimension]};
    }

    constexpr Range operator[](int dimension) const { return ranges[dimension]; }
    constexpr bool empty() const { return ranges[0].empty() || ranges[1].empty() || ranges[2].empty(); }
    /// The number of places.
    constexpr Index size() const { return empty() ? 0 : ranges[0].size() * ranges[1].size() * ranges[2].size(); }
    constexpr bool contains(Index x, Index y = 0, Index z = 0) const {
        return ranges[0].contains(x) && ranges[1].contains(y) && ranges[2].contains(z);
    }
    constexpr bool contains(const Box& other) const {
        return other.empty() ||
               (ranges[0].contains(other[0]) && ranges[1].contains(other[1]) && ranges[2].contains(other[2]));
    }
    constexpr bool overlaps(const Box& other) const {
        return ranges[0].overlaps(other[0]) && ranges[1].overlaps(other[1]) && ranges[2].overlaps(other[2]);
    }

    /// The places in both.
    constexpr Box intersection(const Box& other) const {
        Box result;
        for (int dimension = 0; dimension < 3; ++dimension)
            result.ranges[dimension] = ranges[dimension].intersection(other[dimension]);
        return result;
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
