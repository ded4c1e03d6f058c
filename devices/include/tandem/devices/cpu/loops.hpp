#pragma once

// The loops that run a kernel on a host thread. They are compiled with the user's kernel, which they inline.

#include <tandem/devices/cpu/totals.hpp>
#include <tandem/devices/group.hpp>
#include <tandem/devices/launch.hpp>
#include <tandem/devices/view.hpp>

#include <type_traits>
#include <utility>

// Items are independent by contract, which spares the vectoriser its checks for overlapping views.
#if defined(__clang__)
#define TANDEM_INDEPENDENT_ITERATIONS
#else
#define TANDEM_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace tandem::detail {

template <class Parameter>
inline constexpr bool is_view = false;
template <class T>
inline constexpr bool is_view<View<T>> = true;

inline Binding unchecked(Binding binding) {
    binding.checked_as = 0;
    return binding;
}

/// Calls `function` with a `Held` for each of the kernel parameters that `bindings` describe, to run `units` with.
template <bool MayCheck, class... Parameters, class Function>
void with_parameters(const Binding* bindings, Range units, Function&& function) {
    const auto run = [&](Held<Parameters>... held) {
        function(held...);
        (hand_in(held, units.first), ...);
    };
    [&]<std::size_t... Position>(std::index_sequence<Position...>) {
        run(Held<Parameters>{MayCheck ? bindings[Position] : unchecked(bindings[Position])}...);
    }
    (std::index_sequence_for<Parameters...>{});
}

template <int Dimensions, class Kernel, class... Parameters>
struct HostLoops {
    // A copy on the stack cannot alias what the kernel writes, so its members stay in registers.
    static constexpr bool cheap_to_copy = std::is_trivially_copy_constructible_v<Kernel> && sizeof(Kernel) <= 256;
    using LocalKernel = std::conditional_t<cheap_to_copy, const Kernel, const Kernel&>;

    template <Body Kind, bool MayCheck = false>
    static void run(const Launch& launch, Range units, const HostThread& thread) {
        LocalKernel kernel = *static_cast<const Kernel*>(launch.kernel);
        with_parameters<MayCheck, Parameters...>(thread.bindings, units, [&](Held<Parameters>&... held) {
            if constexpr (Kind == Body::item) {
                run_items(launch.chunk(), units, [&](Item<Dimensions> item, [[maybe_unused]] Index lane) {
                    kernel(item, in_lane(held, lane)...);
                });
            } else if constexpr (Kind == Body::group) {
                run_groups(launch, units, thread,
                           [&](Group<Dimensions>& group) { kernel(group, in_lane(held, 0)...); });
            } else {
                const Range slices = units.scaled(launch.slices_per_unit());
                const Range shifted{launch.slices.first + slices.first, launch.slices.first + slices.last};
                kernel.cpu(Chunk{launch.geometry.grid, shifted.intersection(launch.slices)}, in_lane(held, 0)...);
            }
        });
    }

    template <Body Kind>
    __attribute__((flatten)) static void baseline(const Launch& launch, Range units, const HostThread& thread) {
        run<Kind>(launch, units, thread);
    }

#if defined(__x86_64__)
    template <Body Kind>
    __attribute__((flatten, target("avx2,fma,bmi2,popcnt"))) static void avx2(const Launch& launch, Range units,
                                                                              const HostThread& thread) {
        run<Kind>(launch, units, thread);
    }

    template <Body Kind>
    __attribute__((flatten, target("avx512f,avx512vl,avx512bw,avx512dq,avx2,fma,bmi2,popcnt"))) static void avx512(
        const Launch& launch, Range units, const HostThread& thread) {
        run<Kind>(launch, units, thread);
    }
#endif

private:
    template <class Function>
    static void run_items(const Chunk& chunk, Range units, Function body) {
        const Index skipped = chunk.slices.first * chunk.grid.slice_size();
        Index next = skipped + units.first;
        const Index end = skipped + units.last;
        if constexpr (Dimensions == 1) {
            run_row(Range{next, end}, Item<1>{}, body);
        } else {
            const Index width = chunk.grid[0];
            for (Index row = next / width; next < end; next = ++row * width) {
                Item<Dimensions> item{{0, Dimensions == 2 ? row : row % chunk.grid[1]}};
                if constexpr (Dimensions == 3) item.indices[2] = row / chunk.grid[1];
                run_row(Range{next - row * width, end - row * width}.intersection({0, width}), item, body);
            }
        }
    }

    template <class Function>
    static void run_row(Range columns, const Item<Dimensions> row, Function& body) {
        const auto run_at = [&](Index x, Index lane) {
            Item<Dimensions> item = row;
            item.indices[0] = x;
            body(item, lane);
        };
        Index x = columns.first;
        // An appender's position carries over from item to item.
        if constexpr (((is_view<Parameters> || is_reducer<Parameters>)&&...)) {
            for (; x + block_items <= columns.last; x += block_items) {
                TANDEM_INDEPENDENT_ITERATIONS
                for (Index offset = 0; offset < block_items; ++offset) run_at(x + offset, offset);
            }
        }
        for (; x < columns.last; ++x) run_at(x, 0);
    }

    template <class Function>
    static void run_groups(const Launch& launch, Range units, const HostThread& thread, Function body) {
        const Geometry& geometry = launch.geometry;
        GroupPlace place{};
        place.size = geometry.workgroup_size();
        place.warp_width = thread.warp_width;
        place.scratch = thread.scratch;
        place.scratch_bytes = static_cast<int>(geometry.scratch_bytes);
        for (int dimension = 0; dimension < 3; ++dimension) {
            place.grid[dimension] = geometry.grid[dimension];
            place.extents[dimension] = static_cast<int>(geometry.workgroup[dimension]);
        }
        const Index across[2] = {launch.groups(0), launch.groups(1)};
        const Index skipped = launch.slices.first / geometry.workgroup[Dimensions - 1];
        for (Index unit = units.first; unit < units.last; ++unit) {
            Index rest = unit;
            for (int dimension = 0; dimension < Dimensions - 1; ++dimension) {
                place.index[dimension] = rest % across[dimension];
                rest /= across[dimension];
            }
            place.index[Dimensions - 1] = skipped + rest;
            Group<Dimensions> group{place};
            body(group);
        }
    }
};

}  // namespace tandem::detail
