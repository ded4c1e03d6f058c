#pragma once

// The views of a GPU launch that has a check. See launch_check.hpp.

#include <tandem/devices/kernel.hpp>

#if TANDEM_GPU_COMPILER

#include <tandem/devices/gpu/parameters.hpp>
#include <tandem/devices/group.hpp>
#include <tandem/devices/launch_check.hpp>
#include <tandem/devices/view.hpp>

#include <limits>
#include <type_traits>

namespace tandem::detail::gpu {

/// Stands for a view among the parameters of a GPU function.
template <class AnyView>
struct Checked;

template <class Parameter>
using CheckedIfView = std::conditional_t<is_view<Parameter>, Checked<Parameter>, Parameter>;

template <class AnyView>
struct Bound<Checked<AnyView>> {
    explicit Bound(const Source& source) : Bound(source, source.launch.check->accesses[source.position()]) {}

    Binding binding;
    Region footprint;
    Reach reach;
    Violation* report;
    Index grain;
    Range slices;
    int access;
    std::int8_t dimensions;
    std::int8_t cut_dimension;

private:
    Bound(const Source& source, const LaunchCheck::Access& check)
        : binding(source.binding()),
          footprint(check.footprint),
          reach(check.reach),
          report(source.launch.report),
          grain(source.launch.geometry.slicing.grain),
          slices(source.launch.chunk().slices),
          access(source.position() + 1),
          dimensions(static_cast<std::int8_t>(check.layout.shape.dimensions)),
          cut_dimension(static_cast<std::int8_t>(source.launch.geometry.cut_dimension())) {}
};

/// The index of the first item. It is chosen without indexing, which would keep the place out of registers.
template <int Dimensions>
__device__ Index first_slice(const Item<Dimensions>& item, int along) {
    Index index = item[0];
    for (int dimension = 1; dimension < Dimensions; ++dimension) index = dimension == along ? item[dimension] : index;
    return index;
}

template <int Dimensions>
__device__ Index first_slice(const Group<Dimensions>& group, int along) {
    Item<Dimensions> first;
    for (int dimension = 0; dimension < Dimensions; ++dimension) first.indices[dimension] = group.origin(dimension);
    return first_slice(first, along);
}

template <class AnyView>
struct Holder<Checked<AnyView>> : Passive {
    __device__ explicit Holder(const Bound<Checked<AnyView>>& given) : bound(given) {}

    template <class Place>
    __device__ AnyView parameter(const Place& place) {
        Binding binding = bound.binding;
        Index first = first_slice(place, bound.cut_dimension);
        if (bound.grain > 1) first -= (first - bound.slices.first) % bound.grain;
        check = {
            .access = bound.access,
            .slices = Range{first, first + bound.grain}.intersection(bound.slices),
            .layout = {{binding.extents[0], binding.extents[1], binding.extents[2]}, binding.extents[0] + binding.gap},
            .report = bound.report};
        check.layout.shape.dimensions = bound.dimensions;
        Region narrowed = bound.footprint;
        const Range reached{check.slices.first - bound.reach.before, check.slices.last + bound.reach.after};
        for (int dimension = 0; dimension < 3; ++dimension) {
            Range& range = narrowed.box.ranges[dimension];
            range = dimension == bound.reach.dimension ? range.intersection(reached) : range;
        }
        check.set_footprint(narrowed);
        if (bound.reach.dimension >= 0) {
            binding.window = check.layout.span(narrowed).intersection(binding.window);
            using T = std::remove_cvref_t<decltype(*AnyView{binding, Checking::in_line, &check}.data())>;
            binding.data = static_cast<T*>(binding.data) + (binding.window.first - bound.binding.window.first);
            binding.has_holes = !check.footprint.is_run();
        }
        return AnyView{binding, Checking::in_line, &check};
    }

    const Bound<Checked<AnyView>>& bound;
    ViewCheck check;
};

}  // namespace tandem::detail::gpu

#endif
