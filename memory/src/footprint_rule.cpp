#include <tandem/memory/footprint_rule.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

using Kind = FootprintKind;

/// Views wrap the indices of several dimensions as 32-bit numbers.
constexpr Index most_periodic_extent = (Index{1} << 30) - 1;

/// The items of a one-dimensional grid are offsets, in a buffer of any shape.
bool counts_offsets(Kind kind, const Chunk& chunk) {
    return kind == Kind::each && chunk.grid.dimensions == 1;
}

Region clipped(const Region& region, const Layout& layout) {
    if (region.is_run()) return region.box[0].intersection({0, layout.shape.size()});
    return region.box.intersection(layout.shape.box());
}

std::string misfit_of(const Region& region, const Layout& layout, bool may_stick_out) {
    const auto is_reversed = [](Range range) { return range.last < range.first; };
    const auto named = [&] { return (region.is_run() ? "its range " : "its box ") + layout.spelled(region); };
    if (std::ranges::any_of(region.box.ranges, is_reversed)) return named() + " ends before it starts";
    if (region.empty()) return {};
    if (region.is_run() && layout.has_gaps())
        return "the buffer has gaps between its rows, so name a box, such as shape().box()";
    if (may_stick_out || clipped(region, layout) == region) return {};
    return named() + " is not inside the buffer, which is " +
           layout.spelled(region.is_run() ? layout.all() : Region{layout.shape.box()});
}

}  // namespace

Layout indexing_layout(const Chunk& chunk, const Layout& buffer) {
    const Shape& grid = chunk.grid;
    if (buffer.shape.dimensions > 1 || grid.dimensions == 1 || grid.slice_size() == 0) return buffer;
    // The rows of a grid that starts within them tell nothing.
    const bool starts_within = chunk.origin[0] != 0 || (grid.dimensions == 3 && chunk.origin[1] != 0);
    if (starts_within || buffer.shape.size() % grid.slice_size() != 0) return buffer;
    Shape shape = grid;
    shape.extents[grid.dimensions - 1] = buffer.shape.size() / grid.slice_size();
    return {shape};
}

Region FootprintRule::of_items(const Chunk& chunk, const Layout& indexed) const {
    const Shape& shape = indexed.shape;
    const auto widened = [&](int dimension, Index extent) {
        const auto [before, after] = halo_.sides[dimension];
        const Range range{chunk[dimension].first - std::min(before, extent),
                          chunk[dimension].last + std::min(after, extent)};
        return is_periodic_ ? range : range.intersection({0, extent});
    };
    if (counts_offsets(kind_, chunk))
        return {Box{widened(0, shape.size())}, is_periodic_ ? Region::Form::periodic : Region::Form::run};
    Box box = shape.box();
    if (kind_ != Kind::each)
        return box.with(kind_ == Kind::rows ? shape.dimensions - 1 : 0, chunk.slices).intersection(box);
    for (int dimension = 0; dimension < shape.dimensions; ++dimension)
        box.ranges[dimension] = widened(dimension, shape[dimension]);
    return {box, is_periodic_ ? Region::Form::periodic : Region::Form::box};
}

Region FootprintRule::of(const Chunk& chunk, const Layout& layout) const {
    if (kind_ == Kind::whole) return layout.all();
    if (kind_ == Kind::region) return clipped(region_, layout);
    if (chunk.size() == 0 || layout.shape.size() == 0) return {};
    if (kind_ == Kind::function) return clipped(function_.call(function_.captures, chunk), layout);
    if (layout.shape.dimensions > 1 || chunk.grid.dimensions == 1) return of_items(chunk, layout);
    const Layout indexed = indexing_layout(chunk, layout);
    const Region region = of_items(chunk, indexed);
    if (!is_periodic_) return indexed.span(region);
    return {Box{region.box[indexed.shape.dimensions - 1].scaled(indexed.shape.slice_size())}, region.form};
}

bool FootprintRule::is_exact(const Chunk& chunk, const Layout& layout) const {
    if (layout.shape.dimensions > 1 || chunk.grid.dimensions == 1) return true;
    if (!follows_chunk() || kind_ == Kind::function) return true;
    const Layout indexed = indexing_layout(chunk, layout);
    return indexed.is_contiguous(of_items(chunk, indexed));
}

LaunchCheck::Access FootprintRule::check(const Chunk& chunk, const Layout& layout) const {
    const bool is_formula = follows_chunk() && kind_ != Kind::function;
    LaunchCheck::Access access{.layout = is_formula ? indexing_layout(chunk, layout) : layout};
    access.footprint = of(chunk, access.layout);
    if (!follows_chunk()) return access;
    access.footprint_of = [this, indexed = access.layout](const Chunk& part) { return of(part, indexed); };
    if (!is_formula) return access;
    const int last = access.layout.shape.dimensions - 1;
    const int dimension = kind_ == Kind::each ? chunk.dimension : kind_ == Kind::rows ? last : 0;
    const Index size = layout.shape.size();
    access.reach = {dimension, std::min(halo(dimension).before, size), std::min(halo(dimension).after, size)};
    return access;
}

Box FootprintRule::interior(const Chunk& chunk, const Layout& layout) const {
    const Shape shape = indexing_layout(chunk, layout).shape;
    Box box = shape.box();
    for (int dimension = 0; dimension < shape.dimensions; ++dimension)
        box.ranges[dimension] = {halo(dimension).before, shape[dimension] - halo(dimension).after};
    return box;
}

std::string FootprintRule::misfit(const Chunk& all, const Layout& layout) const {
    if (is_periodic_ && kind_ != Kind::each) return "only a halo can be periodic";
    if (kind_ == Kind::region) return misfit_of(region_, layout, false);
    for (int dimension = 0; dimension < 3; ++dimension) {
        if (halo(dimension).before < 0 || halo(dimension).after < 0) return "its halo is negative";
    }
    if (kind_ == Kind::whole || all.size() == 0) return {};
    if (kind_ != Kind::function) return misfit_of_items(all, layout);
    const Region region = function_.call(function_.captures, all);
    return misfit_of(region, layout, region.is_run());
}

std::string FootprintRule::misfit_of_items(const Chunk& all, const Layout& layout) const {
    if (counts_offsets(kind_, all) && layout.has_gaps())
        return "the buffer has gaps between its rows, so it cannot be taken as one run of elements";
    const Layout indexed =
        counts_offsets(kind_, all) && !is_periodic_ ? Layout{layout.shape.size()} : indexing_layout(all, layout);
    const Shape& shape = indexed.shape;
    if (shape.dimensions == 1 && all.grid.dimensions > 1) {
        return all.origin[0] != 0 || all.origin[1] != 0
                   ? "the grid starts within a row, so the buffer must have as many dimensions as the grid"
                   : "the buffer's size is no multiple of the grid's slices";
    }
    if (kind_ != Kind::each) {
        const Range numbers{0, shape[kind_ == Kind::rows ? shape.dimensions - 1 : 0]};
        if (numbers.contains(all.slices)) return {};
        return std::string{"the grid has more "} + (kind_ == Kind::rows ? "rows" : "columns") + " than the buffer";
    }
    if (shape.dimensions != all.grid.dimensions) return "the grid and the buffer differ in their dimensions";
    if (!shape.box().contains(all.box())) {
        return std::string{shape.box().contains(all.grid.box()) ? "the grid reaches outside"
                                                                : "the grid is larger than"} +
               " the buffer: it has the items " + indexed.spelled(all.box()) + ", and the buffer is " +
               indexed.spelled(shape.box());
    }
    for (int dimension = 0; dimension < shape.dimensions && is_periodic_; ++dimension) {
        const Index width = std::max(halo(dimension).before, halo(dimension).after);
        if (width > shape[dimension]) {
            return "its periodic halo of " + std::to_string(width) + " is wider than the buffer, which has " +
                   std::to_string(shape[dimension]) + " elements along dimension " + std::to_string(dimension);
        }
        if (shape.dimensions > 1 && shape[dimension] > most_periodic_extent)
            return "a periodic buffer of several dimensions must have extents below 2^30";
    }
    return {};
}

}  // namespace tandem::detail
