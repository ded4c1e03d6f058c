#pragma once

// The views of a GPU launch that has a check. See launch_check.hpp.

#include <tandem/devices/kernel.hpp>

#if TANDEM_GPU_COMPILER

#include <tandem/devices/gpu/reduction.hpp>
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

/// It is no larger than a Binding, so the arguments fit wherever the unchecked ones do.
template <class T>
struct Bound<Checked<View<T>>> {
    Bound(const Launch& launch, int position, std::byte* /*block_totals*/)
        : Bound(launch.bindings[position], launch.check->accesses[position].reach, launch.check->report, position) {}

    T* data;
    Range window;
    Index extents[3];
    std::uint64_t* count;
    Violation* report;
    Index stride;
    int halo;
    int access;

private:
    Bound(const Binding& binding, Reach reach, Violation* to, int position)
        : data(static_cast<T*>(binding.data)),
          window(binding.window),
          extents{binding.extents[0], binding.extents[1], binding.extents[2]},
          count(binding.count),
          report(to),
          stride(reach.halo <= std::numeric_limits<int>::max() ? reach.stride : 0),
          halo(static_cast<int>(reach.halo)),
          access(position + 1) {}
};

template <int Dimensions>
__device__ Range slices_of(const Item<Dimensions>& item) {
    return {item[Dimensions - 1], item[Dimensions - 1] + 1};
}

template <int Dimensions>
__device__ Range slices_of(const Group<Dimensions>& group) {
    constexpr int last = Dimensions - 1;
    return Range{group.origin(last), group.origin(last) + group.extent(last)}.intersection(
        {0, group.grid_extent(last)});
}

template <class T>
struct Holder<Checked<View<T>>> {
    __device__ explicit Holder(const Bound<Checked<View<T>>>& given) : bound(given) {}

    template <class Place>
    __device__ View<T> parameter(const Place& place) {
        check = {bound.access, slices_of(place), nullptr, bound.report};
        const Range reached =
            Range{check.slices.first - bound.halo, check.slices.last + bound.halo}.scaled(bound.stride);
        const Range window = bound.stride != 0 ? reached.intersection(bound.window) : bound.window;
        const Binding binding{const_cast<std::remove_const_t<T>*>(bound.data + (window.first - bound.window.first)),
                              window,
                              {bound.extents[0], bound.extents[1], bound.extents[2]},
                              bound.count};
        return View<T>{binding, Checking::in_line, &check};
    }

    __device__ void end_block() {}
    __device__ void end_launch() {}

    const Bound<Checked<View<T>>>& bound;
    ViewCheck check;
};

}  // namespace tandem::detail::gpu

#endif
