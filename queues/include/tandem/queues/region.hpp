#pragma once

#include <tandem/queues/grid.hpp>

#include <cstdint>
#include <string>

namespace tandem::detail {

/// Some elements of an array. It takes the array's Layout to tell which.
struct Region {
    enum class Form : std::uint8_t {
        /// Those at the offsets `box[0]`.
        run,
        box,
        /// A box that may stick out of the array, and comes in again at the other side.
        periodic,
    };

    Box box;
    Form form = Form::run;

    constexpr Region() = default;
    constexpr Region(Range offsets) : box(offsets) {}
    constexpr Region(const Box& places, Form as = Form::box) : box(places), form(as) {}

    constexpr bool empty() const { return box.empty(); }
    constexpr bool is_run() const { return form == Form::run; }

    friend constexpr bool operator==(const Region&, const Region&) = default;
};

/// Runs of elements of one length, at equal distances in memory.
struct Rows {
    Index first;
    Index length;
    Index count = 1;
    Index pitch = 0;
};

/// How an array lies in memory. An element's *offset* counts from the first, with the gaps between the rows.
/// The last dimension is taken to have no end, so a list can grow.
struct Layout {
    Shape shape;
    /// From one row to the next.
    Index pitch = shape[0];

    constexpr bool has_gaps() const { return pitch != shape[0]; }
    constexpr Region all() const { return has_gaps() ? Region{shape.box()} : Region{Range{0, shape.size()}}; }

    constexpr Index offset_of(Index x, Index y, Index z) const { return x + pitch * (y + shape[1] * z); }

    /// The box of the one element there. An offset below 0 is before the first slice.
    constexpr Box place_of(Index offset) const {
        Box place;
        for (int dimension = 0; dimension < 3; ++dimension) {
            const Index extent = dimension == 0 ? pitch : shape[1];
            Index index = offset;
            if (dimension < shape.dimensions - 1) index = (offset % extent + extent) % extent;
            offset = dimension < shape.dimensions - 1 ? (offset - index) / extent : 0;
            place.ranges[dimension] = {index, index + 1};
        }
        return place;
    }

    /// The hull of a periodic region.
    constexpr Box unwrapped(const Region& periodic) const {
        Box box = periodic.box;
        for (int dimension = 0; dimension < 3; ++dimension) {
            if (!Range{0, shape[dimension]}.contains(box[dimension])) box.ranges[dimension] = {0, shape[dimension]};
        }
        return box;
    }

    /// From the offset of its first element to just past that of its last.
    constexpr Range span(const Region& region) const {
        if (region.is_run() || region.empty()) return region.is_run() ? region.box[0] : Range{};
        const Box box = region.form == Region::Form::periodic ? unwrapped(region) : region.box;
        return {offset_of(box[0].first, box[1].first, box[2].first),
                offset_of(box[0].last - 1, box[1].last - 1, box[2].last - 1) + 1};
    }
    /// The box that has this span.
    constexpr Box box_with(Range span) const { return place_of(span.first).hull(place_of(span.last - 1)); }

    /// Whether its span has nothing else.
    constexpr bool is_contiguous(const Region& region) const {
        return region.is_run() || (region.form == Region::Form::box && span(region).size() == region.box.size());
    }

    /// The smallest box that has a region.
    constexpr Box hull(const Region& region) const {
        if (region.form == Region::Form::periodic) return unwrapped(region);
        if (!region.is_run() || region.empty() || shape.dimensions == 1) return region.box;
        Box box = box_with(region.box[0]);
        if (box[2].size() > 1) box.ranges[1] = {0, shape[1]};
        if (box[2].size() > 1 || box[1].size() > 1) box.ranges[0] = {0, pitch};
        return box;
    }

    /// The box that a run starts with, as large as can be.
    Box first_box(Range run) const;

    /// Calls `function(const Box&)` for each of the few separate boxes that make a region up. None is empty.
    template <class Function>
    void visit(const Region& region, Function function) const {
        if (region.empty()) return;
        if (region.form == Region::Form::periodic) {
            for (int corner = 0; corner < 8; ++corner) {
                if (const Box part = wrapped_part(region.box, corner); !part.empty()) function(part);
            }
        } else if (region.is_run() && shape.dimensions > 1) {
            for (Range left = region.box[0]; !left.empty();) {
                const Box part = first_box(left);
                left.first += part.size();
                function(part);
            }
        } else {
            function(region.box);
        }
    }

    /// Calls `function(Rows)` for the elements of a box, as few times as can be.
    template <class Function>
    void visit_rows(const Box& box, Function function) const {
        const Index first = span(box).first;
        const Index plane = pitch * shape[1];
        const Index width = box[0].size();
        const Index height = box[1].size();
        const Index depth = box[2].size();
        if (is_contiguous(box)) return function(Rows{first, box.size()});
        if (width == pitch || height == 1) return function(Rows{first, width * height, depth, plane});
        if (height == shape[1]) return function(Rows{first, width, height * depth, pitch});
        for (Index index = 0; index < (depth <= height ? depth : height); ++index) {
            function(depth <= height ? Rows{first + index * plane, width, height, pitch}
                                     : Rows{first + index * pitch, width, depth, plane});
        }
    }

    /// Calls `function(Range)` for the offsets of each row of a region.
    template <class Function>
    void visit_runs(const Region& region, Function function) const {
        visit(region, [&](const Box& box) {
            visit_rows(box, [&](Rows rows) {
                for (Index row = 0; row < rows.count; ++row)
                    function(Range{0, rows.length}.shifted(rows.first + row * rows.pitch));
            });
        });
    }

    /// The number of elements in a region, and in both of two.
    Index count(const Region& region) const;
    Index count_shared(const Region& one, const Region& other) const;
    bool overlap(const Region& one, const Region& other) const { return count_shared(one, other) > 0; }
    bool contains(const Region& outer, const Region& inner) const { return count_shared(outer, inner) == count(inner); }

    /// For messages: "[0, 4) x [2, 3)".
    std::string spelled(const Region& region) const;

private:
    Box wrapped_part(const Box& box, int corner) const;
};

}  // namespace tandem::detail
