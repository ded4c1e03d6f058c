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
Held<Parameter> hold(const HostThread& thread, std::size_t position, [[maybe_unused]] Checking checking) {
    if constexpr (is_view<Parameter>) {
        return Parameter{thread.bindings[position], checking,
                         checking == Checking::none ? nullptr : thread.checks + position};
    } else {
        return Held<Parameter>{thread.bindings[position]};
    }
}

/// Calls `function` with a `Held` for each of the kernel parameters that the thread has bindings for, to run `units`.
template <class... Parameters, class Function>
void with_parameters(const HostThread& thread, Checking checking, Range units, Function&& function) {
    const auto run = [&](Held<Parameters>... held) {
        function(held...);
        (hand_in(held, units.first), ...);
    };
    [&]<std::size_t... Position>(std::index_sequence<Position...>) {
        run(hold<Parameters>(thread, Position, checking)...);
    }
    (std::index_sequence_for<Parameters...>{});
}

template <int Dimensions, class Kernel, class... Parameters>
struct HostLoops {
    // A copy on the stack cannot alias what the kernel writes, so its members stay in registers.
    static constexpr bool cheap_to_copy = std::is_trivially_copy_constructible_v<Kernel> && sizeof(Kernel) <= 256;
    using LocalKernel = std::conditional_t<cheap_to_copy, const Kernel, const Kernel&>;

    /// Only unchecked loops are worth compiling in blocks.
    template <Body Kind, bool InBlocks>
    static void run(const Launch& launch, Range units, const HostThread& thread, Checking checking) {
        LocalKernel kernel = *static_cast<const Kernel*>(launch.kernel);
        with_parameters<Parameters...>(thread, checking, units, [&](Held<Parameters>&... held) {
            if constexpr (Kind == Body::item) {
                run_items<InBlocks>(launch.chunk(), units, [&](Item<Dimensions> item, [[maybe_unused]] Index lane) {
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
    static void portable(const Launch& launch, Range units, const HostThread& thread) {
        run<Kind, false>(launch, units, thread, thread.checking);
    }

    template <Body Kind, Checking How = Checking::none>
    __attribute__((flatten)) static void baseline(const Launch& launch, Range units, const HostThread& thread) {
        run<Kind, How == Checking::none>(launch, units, thread, How);
    }

#if defined(__x86_64__)
    template <Body Kind, Checking How = Checking::none>
    __attribute__((flatten, target("avx2,fma,bmi2,popcnt"))) static void avx2(const Launch& launch, Range units,
                                                                              const HostThread& thread) {
        run<Kind, How == Checking::none>(launch, units, thread, How);
    }

    template <Body Kind>
    __attribute__((flatten, target("avx512f,avx512vl,avx512bw,avx512dq,avx2,fma,bmi2,popcnt"))) static void avx512(
        const Launch& launch, Range units, const HostThread& thread) {
        run<Kind, true>(launch, units, thread, Checking::none);
    }
#endif

private:
    template <bool InBlocks, class Function>
    static void run_items(const Chunk& chunk, Range units, Function body) {
        const Index skipped = chunk.slices.first * chunk.grid.slice_size();
        Index next = skipped + units.first;
        const Index end = skipped + units.last;
        if constexpr (Dimensions == 1) {
            run_row<InBlocks>(Range{next, end}, Item<1>{}, body);
        } else {
            const Index width = chunk.grid[0];
            for (Index row = next / width; next < end; next = ++row * width) {
                Item<Dimensions> item{{0, Dimensions == 2 ? row : row % chunk.grid[1]}};
                if constexpr (Dimensions == 3) item.indices[2] = row / chunk.grid[1];
                run_row<InBlocks>(Range{next - row * width, end - row * width}.intersection({0, width}), item, body);
            }
        }
    }

    template <bool InBlocks, class Function>
    static void run_row(Range columns, const Item<Dimensions> row, Function& body) {
        const auto run_at = [&](Index x, Index lane) {
            Item<Dimensions> item = row;
            item.indices[0] = x;
            body(item, lane);
        };
        Index x = columns.first;
        // An appender's position carries over from item to item.
        if constexpr (InBlocks && ((is_view<Parameters> || is_reducer<Parameters>)&&...)) {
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
