#pragma once

#include <tandem/queues/range.hpp>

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

    /// Throws UsageError, naming `subject`, if an extent is negative or `size() * element_bytes` is above 2^62.
    void validate(const char* subject, Index element_bytes = 1) const;
};

/// The parallelism of one dispatch, as its packet carries it.
struct Geometry {
    /// The limits that every back end can meet.
    static constexpr int max_workgroup_size = 1024;
    static constexpr int max_workgroup_depth = 64;
    static constexpr Index max_scratch_bytes = Index{1} << 30;

    Shape grid;
    Index workgroup[3] = {0, 0, 0};  ///< All 0: chosen by the runtime.
    Index scratch_bytes = 0;

    constexpr int workgroup_size() const { return static_cast<int>(workgroup[0] * workgroup[1] * workgroup[2]); }

    /// Throws UsageError if the grid, the workgroup or the scratch size is out of range.
    void validate() const;
};

namespace detail {
/// Something whose size is known only once the work before it has run, such as an append list.
class GridSource {};
}  // namespace detail

/// The items of a dispatch: `Grid{n}`, `Grid{width, height}`, `Grid{width, height, depth}` or `Grid{list}`.
/// Devices share a dispatch by slices of the last dimension.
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
