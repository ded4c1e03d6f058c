#pragma once

#include <tandem/memory/range_map.hpp>
#include <tandem/queues/region.hpp>

namespace tandem::detail {

/// Gives every element of an array a value, held as boxes of equal values: runs of planes, each of runs of rows, each
/// of runs of elements. A call takes the logarithm of their number, plus the boxes that it meets.
template <class Value>
class RegionMap {
public:
    explicit RegionMap(const Layout& layout = {}) : layout_(layout) {}

    /// Calls `function(const Box&, const Value&)` for each box within `region`.
    template <class Function>
    void visit(const Region& region, Function function) const {
        layout_.visit(region, [&](const Box& box) {
            planes_.visit(box[2], [&](Range z, const Plane& plane) {
                plane.visit(box[1], [&](Range y, const Row& row) {
                    row.visit(box[0], [&](Range x, const Value& value) { function(box_of(x, y, z), value); });
                });
            });
        });
    }

    /// The same with `Value&`. It must not use this map. If memory runs out, only some may have been changed.
    template <class Function>
    void update(const Region& region, Function function) {
        layout_.visit(region, [&](const Box& box) {
            planes_.update(box[2], [&](Range z, Plane& plane) {
                plane.update(box[1], [&](Range y, Row& row) {
                    row.update(box[0], [&](Range x, Value& value) { function(box_of(x, y, z), value); });
                });
            });
        });
    }

    /// The value of a box that lies within one which has been set. Otherwise null.
    const Value* sole(const Box& box) const {
        const Plane* const plane = planes_.sole(box[2]);
        const Row* const row = plane != nullptr ? plane->sole(box[1]) : nullptr;
        return row != nullptr ? row->sole(box[0]) : nullptr;
    }

    void assign(const Region& region, const Value& value) {
        layout_.visit(region, [&](const Box& box) {
            if (const Value* old = sole(box); old == nullptr || *old != value)
                update(box, [&](const Box&, Value& changed) { changed = value; });
        });
    }

    /// Whether every element has the value that it started with.
    bool is_blank() const { return planes_.is_blank(); }
    void clear() { planes_.clear(); }

private:
    using Row = RangeMap<Value>;
    using Plane = RangeMap<Row>;

    static Box box_of(Range x, Range y, Range z) { return Box{x}.with(1, y).with(2, z); }

    Layout layout_;
    RangeMap<Plane> planes_;
};

}  // namespace tandem::detail
