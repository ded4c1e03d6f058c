#include <tandem/memory/footprint_rule.hpp>

#include <algorithm>

namespace tandem::detail {

Shape indexing_shape(const Shape& grid, const Shape& buffer) {
    if (buffer.dimensions > 1 || grid.dimensions == 1 || grid.slice_size() == 0) return buffer;
    if (buffer.size() % grid.slice_size() != 0) return buffer;
    Shape shape = grid;
    shape.extents[grid.dimensions - 1] = buffer.size() / grid.slice_size();
    return shape;
}

namespace {

using Kind = FootprintKind;

/// The elements from one slice of the grid to the next.
Index stride_of(Kind kind, const Shape& grid, const Shape& shape) {
    if (kind == Kind::each && grid.dimensions == 1) return 1;
    return indexing_shape(grid, shape).slice_size();
}

}  // namespace

Range FootprintRule::of(const Chunk& chunk, const Shape& shape) const {
    const Range all{0, shape.size()};
    switch (kind_) {
        case Kind::whole: return all;
        case Kind::range: return elements_.intersection(all);
        case Kind::function: return chunk.size() == 0 ? Range{} : call_(captures_, chunk).intersection(all);
        case Kind::each:
        case Kind::rows: break;
    }
    if (chunk.size() == 0 || all.empty()) return {};
    if (kind_ == Kind::each && chunk.grid.dimensions == 1 && halo_ == 0) return chunk.slices.intersection(all);
    const Index stride = stride_of(kind_, chunk.grid, shape);
    const Range slices{0, shape.size() / stride};
    const Index radius = std::min(halo_, slices.last);
    return Range{chunk.slices.first - radius, chunk.slices.last + radius}.intersection(slices).scaled(stride);
}

Reach FootprintRule::reach(const Shape& grid, const Shape& shape) const {
    if (kind_ != Kind::each && kind_ != Kind::rows) return {};
    const Index stride = stride_of(kind_, grid, shape);
    return stride == 0 ? Reach{} : Reach{stride, std::min(halo_, shape.size() / stride)};
}

bool FootprintRule::is_dense(const Shape& grid, const Shape& shape) const {
    return kind_ != Kind::each || stride_of(kind_, grid, shape) == grid.slice_size();
}

const char* FootprintRule::misfit(const Shape& grid, const Shape& shape) const {
    const Range all{0, shape.size()};
    if (kind_ == Kind::range) {
        return elements_.size() >= 0 && all.contains(elements_) ? nullptr : "its range is not inside the buffer";
    }
    if (halo_ < 0) return "its halo is negative";
    if (kind_ == Kind::whole || grid.size() == 0) return nullptr;
    if (kind_ == Kind::function) {
        const Range elements = call_(captures_, {grid, {0, grid.slices()}});
        return elements.size() >= 0 ? nullptr : "its function gives a range that ends before it starts";
    }
    if (kind_ == Kind::each && grid.dimensions == 1)
        return grid.size() <= shape.size() ? nullptr : "the grid is larger than the buffer";

    const Shape indexed = indexing_shape(grid, shape);
    if (indexed.dimensions == 1 && grid.dimensions > 1) return "the buffer's size is no multiple of the grid's slices";
    if (kind_ == Kind::rows)
        return grid.slices() <= indexed.slices() ? nullptr : "the grid has more rows than the buffer";
    if (indexed.dimensions != grid.dimensions) return "the grid and the buffer differ in their dimensions";
    for (int dimension = 0; dimension < grid.dimensions; ++dimension) {
        if (grid[dimension] > indexed[dimension]) return "the grid is larger than the buffer";
    }
    return nullptr;
}

}  // namespace tandem::detail
