#include "gpu/kernel_calls.hpp"

#include <tandem/devices/gpu/bounds.hpp>
#include <tandem/devices/reducer.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

namespace tandem::detail::gpu {
namespace {

/// The workgroups of one call. HIP counts the items along a dimension in 32 bits.
constexpr Index max_blocks[3] = {(Index{1} << 32) / Geometry::max_workgroup_size - 1, 65535, 65535};
/// For a grid whose length only the device knows: enough to fill it, and few enough to cost little if they are idle.
constexpr Index uncounted_blocks_per_unit = 8;

/// Threads run several items each only while that leaves a multiprocessor many waves of them, to even out their costs.
constexpr Index least_items_per_unit = 8 * Index{2048};
constexpr Index most_items_per_thread = 8;

class Call final : public GpuCall {
public:
    Call(const Launch& launch, const Function& function, const CallSink& sink)
        : launch_(launch), sink_(sink), call_{&function, {1, 1, 1}, block_of(launch)} {}

    /// These kernels stride, so one call covers any length.
    void make_striding(Index most_blocks) {
        origin[0] = launch_.chunk()[0].first;
        call_.blocks[0] = std::min(launch_.groups(0), most_blocks);
        make();
    }

    /// As many calls as a grid of several dimensions takes.
    void make_tiled(const DeviceInfo& device) {
        Box threads = launch_.chunk().box();
        const Geometry& geometry = launch_.geometry;
        Index steps[3] = {geometry.workgroup[0], geometry.workgroup[1], geometry.workgroup[2]};
        if (launch_.code->portable_body == Body::item) {
            const int last = geometry.grid.dimensions - 1;
            const Index turns = std::min(threads.size() / (least_items_per_unit * device.compute_units),
                                         threads[last].size() / steps[last]);
            items_per_thread = static_cast<int>(std::clamp<Index>(turns, 1, most_items_per_thread));
            steps[last] *= items_per_thread;
            threads.ranges[0].first &= -std::gcd<Index>(steps[0], device.warp_size);
        }
        const auto visit = [&](int dimension, auto function) {
            const Index most = max_blocks[dimension];
            for (origin[dimension] = threads[dimension].first; origin[dimension] < threads[dimension].last;
                 origin[dimension] += most * steps[dimension]) {
                call_.blocks[dimension] =
                    std::min(divide_up(threads[dimension].last - origin[dimension], steps[dimension]), most);
                function();
            }
        };
        visit(2, [&] { visit(1, [&] { visit(0, [&] { make(); }); }); });
    }

    /// All workgroups, in a few one-dimensional blocks that stride over them.
    void make_reducing(std::byte* space, Index most_blocks) {
        for (int dimension = 0; dimension < 3; ++dimension) origin[dimension] = launch_.chunk()[dimension].first;
        Index bins = 0;
        for (const Binding& binding : launch_.all_bindings())
            bins = std::max(bins, binding.reduction != nullptr ? binding.window.size() : 0);
        call_.blocks[0] = std::min(divide_up(bins, call_.block.threads[0]), most_blocks);
        if (bins > 1 && !launch_.adds_to_totals) make();
        reduction_space = space;
        call_.blocks[0] = std::min({launch_.units(Body::group), most_blocks, Index{max_reducing_blocks}});
        make();
    }

private:
    void make() const {
        (launch_.check != nullptr ? launch_.code->call_checked_gpu : launch_.code->call_gpu)(launch_, *this);
    }

    void launch_with(GpuArguments arguments) const override {
        FunctionCall call = call_;
        call.arguments = arguments;
        sink_(call);
    }

    const Launch& launch_;
    const CallSink& sink_;
    FunctionCall call_;
};

}  // namespace

BlockShape block_of(const Launch& launch) {
    const Geometry& geometry = launch.geometry;
    BlockShape block{{1, 1, 1}, static_cast<unsigned>(scratch_offset_of(launch, launch.binding_count))};
    for (int dimension = 0; dimension < 3; ++dimension)
        block.threads[launch.code->reduces ? 0 : dimension] *= static_cast<unsigned>(geometry.workgroup[dimension]);
    return block;
}

int blocks_per_unit(Function& function, const BlockShape& block, const Card& card) {
    if (std::exchange(function.counted_block, block) != block) {
        const CurrentDevice current{card.number};
        function.blocks_per_unit = current ? count_blocks_per_unit(function.handle, block) : 0;
    }
    return function.blocks_per_unit;
}

void make_calls(const Launch& launch, Function& function, std::byte* reduction_space, const Card& card,
                const CallSink& sink) {
    Call call{launch, function, sink};
    if (launch.code->reduces) {
        // A block that reduces is slow to end, so a second wave of them would cost more than a longer first.
        const Index at_once = std::max(blocks_per_unit(function, block_of(launch), card), 1);
        return call.make_reducing(reduction_space, at_once * card.info.compute_units);
    }
    if (launch.geometry.grid.dimensions > 1) return call.make_tiled(card.info);
    call.make_striding(launch.length_on_device == nullptr ? max_blocks[0]
                                                          : uncounted_blocks_per_unit * card.info.compute_units);
}

OwnedMemory make_reduction_space(StreamHandle stream) {
    return make_zeroed_memory(reduction_header_bytes + max_reduced_bytes * max_reducing_blocks, stream);
}

}  // namespace tandem::detail::gpu
