#pragma once

#include <tandem/queues/box.hpp>

#include <concepts>

namespace tandem {

/// The extents of a grid or a buffer in 1 to 3 dimensions. Dimension 0 runs fastest; unused ones have extent 1.
/// A *slice* is all that shares one index in the last dimension: an item, a row or a plane.
struct Shape {
    Index extents[3] = {0, 1, 1};
    int dimensions = 1;

    constexpr Shape() = default;
    constexpr Shape(Index size) : extents{size, 1, 1} {}
    constexpr Shape(Index width, Index height) : extents{width, height, 1}, dimensions(2) {}
    constexpr Shape(Index width, Index height, Index depth) : extents{width, height, depth}, dimensions(3) {}

    constexpr Index operator[](int dimension) const { return extents[dimension]; }
    constexpr Index size() const { return extents[0] * extents[1] * extents[2]; }
    constexpr Index slices() const { return extents[dimensions - 1]; }
    constexpr Index slice_size() const { return (dimensions > 1 ? extents[0] : 1) * (dimensions > 2 ? extents[1] : 1); }

    /// All of its places.
    constexpr Box box() const { return {{0, 0, 0}, extents}; }

    /// Throws UsageError, naming `subject`, if an extent is negative or `size() * element_bytes` is above 2^62.
    void validate(const char* subject, Index element_bytes = 1) const;
};

/// A run of whole slices of a grid: what a device is given, and what a kernel's `cpu` body is called with.
struct Chunk {
    Shape grid;
    /// Their indices along the dimension that the grid is cut along.
    Range slices;
    /// The indices of the grid's first item.
    Index origin[3] = {0, 0, 0};
    int dimension = grid.dimensions - 1;

    /// The indices that the chunk covers along a dimension.
    constexpr Range operator[](int along) const {
        return along == dimension ? slices : Range{0, grid[along]}.shifted(origin[along]);
    }
    /// Its items.
    constexpr Box box() const { return Box{(*this)[0]}.with(1, (*this)[1]).with(2, (*this)[2]); }
    constexpr Index size() const { return (*this)[0].size() * (*this)[1].size() * (*this)[2].size(); }
};

namespace detail {

/// Where a grid lies, and how it may be cut. Most grids have the defaults.
struct Slicing {
    Index origin[3] = {0, 0, 0};
    /// Negative: the last.
    int dimension = -1;
    /// Chunks start at multiples of so many slices.
    Index grain = 1;

    friend constexpr bool operator==(const Slicing&, const Slicing&) = default;
};

}  // namespace detail

/// The parallelism of one dispatch. Its packet carries all but the slicing.
struct Geometry {
    /// The limits that every back end can meet.
    static constexpr int max_workgroup_size = 1024;
    static constexpr int max_workgroup_depth = 64;
    static constexpr Index max_scratch_bytes = Index{1} << 30;

    Shape grid;
    Index workgroup[3] = {0, 0, 0};  ///< All 0: chosen by the runtime.
    Index scratch_bytes = 0;
    detail::Slicing slicing = {};

    /// The dimension that it is cut along, its slices along that, and the items of each.
    constexpr int cut_dimension() const { return slicing.dimension < 0 ? grid.dimensions - 1 : slicing.dimension; }
    constexpr Index slices() const { return grid[cut_dimension()]; }
    constexpr Index slice_size() const { return grid.box().with(cut_dimension(), {0, 1}).size(); }

    /// That of some slices, which are counted from 0 here.
    constexpr Chunk chunk(Range of) const {
        const auto& origin = slicing.origin;
        return {grid, of.shifted(origin[cut_dimension()]), {origin[0], origin[1], origin[2]}, cut_dimension()};
    }
    constexpr Chunk all() const { return chunk({0, slices()}); }

    constexpr int workgroup_size() const { return static_cast<int>(workgroup[0] * workgroup[1] * workgroup[2]); }

    /// Throws UsageError if the grid, its slicing, the workgroup or the scratch size is out of range.
    void validate() const;
};

namespace detail {
/// Something whose size is known only once the work before it has run, such as an append list.
class GridSource {};
}  // namespace detail

/// The items of a dispatch: `Grid{n}`, `Grid{width, height}`, `Grid{width, height, depth}` or `Grid{list}`.
/// Devices share a dispatch by slices of one dimension: the last, unless it says otherwise.
template <int Dimensions>
class Grid {
    static_assert(Dimensions >= 1 && Dimensions <= 3, "a grid has 1 to 3 dimensions");

public:
    template <std::integral... Extents>
    constexpr explicit Grid(Extents... extents) requires(sizeof...(Extents) == Dimensions)
        : geometry_{Shape{static_cast<Index>(extents)...}} {}

    /// One item for each element that `list` holds when the dispatch starts. The list must live until `dispatch`
    /// returns.
    template <class List>
    explicit Grid(const List& list) requires(Dimensions == 1 && requires { list.grid_source(); })
        : source_(list.grid_source()) {}

    /// This grid with its first item at the given indices, and not at 0: `Grid{w - 2, h - 2}.from(1, 1)` is an
    /// interior.
    template <std::integral... Indices>
    [[nodiscard]] constexpr Grid from(Indices... first) const requires(sizeof...(Indices) == Dimensions) {
        Grid copy = *this;
        Index* next = copy.geometry_.slicing.origin;
        ((*next++ = static_cast<Index>(first)), ...);
        return copy;
    }

    /// This grid with its slices along `dimension`, for one whose last is too short to share.
    [[nodiscard]] constexpr Grid cut_along(int dimension) const {
        Grid copy = *this;
        copy.geometry_.slicing.dimension = dimension < 0 ? 3 : dimension;  // A dispatch refuses that.
        return copy;
    }

    /// This grid with workgroups of the given extents, which need not divide it.
    template <std::integral... Extents>
    [[nodiscard]] constexpr Grid workgroup(Extents... extents) const requires(sizeof...(Extents) == Dimensions) {
        Grid copy = *this;
        const Shape shape{static_cast<Index>(extents)...};
        for (int dimension = 0; dimension < 3; ++dimension) copy.geometry_.workgroup[dimension] = shape[dimension];
        return copy;
    }

    /// This grid with `bytes` of fast memory for each workgroup, which `Group::scratch` hands out.
    template <std::integral Bytes>
    [[nodiscard]] constexpr Grid scratch(Bytes bytes) const {
        Grid copy = *this;
        copy.geometry_.scratch_bytes = static_cast<Index>(bytes);
        return copy;
    }

    constexpr const Geometry& geometry() const { return geometry_; }
    constexpr detail::GridSource* source() const { return source_; }

private:
    Geometry geometry_;
    detail::GridSource* source_ = nullptr;
};

template <class... Arguments>
Grid(const Arguments&...) -> Grid<sizeof...(Arguments)>;
template <int Dimensions>
Grid(const Grid<Dimensions>&) -> Grid<Dimensions>;

}  // namespace tandem
