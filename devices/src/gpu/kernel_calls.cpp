#include "gpu/kernel_calls.hpp"

#include <tandem/devices/gpu/bounds.hpp>
#include <tandem/devices/reducer.hpp>

#include <algorithm>
#include <utility>

namespace tandem::detail::gpu {
namespace {

/// The workgroups of one call. HIP counts the items along a dimension in 32 bits.
constexpr Index max_blocks[3] = {(Index{1} << 32) / Geometry::max_workgroup_size - 1, 65535, 65535};
/// For a grid whose length only the device knows: enough to fill it, and few enough to cost little if they are idle.
constexpr Index uncounted_blocks_per_unit = 8;

class Call final : public GpuCall {
public:
    Call(const Launch& launch, const Function& function, const CallSink& sink)
        : launch_(launch), sink_(sink), call_{&function, {1, 1, 1}, block_of(launch)} {}

    /// The workgroups from `first` on, as many as one call can have.
    void make_from(const Index (&first)[3], Index most_across) {
        for (int dimension = 0; dimension < 3; ++dimension) {
            const Index extent = launch_.geometry.workgroup[dimension];
            const Index most = dimension == 0 ? most_across : max_blocks[dimension];
            origin[dimension] = launch_.chunk()[dimension].first + first[dimension] * extent;
            call_.blocks[dimension] = std::min(launch_.groups(dimension) - first[dimension], most);
        }
        make();
    }

    /// All workgroups, in a few one-dimensional blocks that stride over them.
    void make_reducing(std::byte* space, Index most_blocks) {
        reduction_space = space;
        for (int dimension = 0; dimension < 3; ++dimension) origin[dimension] = launch_.chunk()[dimension].first;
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
    BlockShape block{{1, 1, 1}, static_cast<unsigned>(geometry.scratch_bytes)};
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
    if (launch.geometry.grid.dimensions == 1) {  // These kernels stride, so one call covers any length.
        const bool length_known = launch.length_on_device == nullptr;
        return call.make_from({0, 0, 0},
                              length_known ? max_blocks[0] : uncounted_blocks_per_unit * card.info.compute_units);
    }
    for (Index z = 0; z < launch.groups(2); z += max_blocks[2]) {
        for (Index y = 0; y < launch.groups(1); y += max_blocks[1]) {
            for (Index x = 0; x < launch.groups(0); x += max_blocks[0]) call.make_from({x, y, z}, max_blocks[0]);
        }
    }
}

OwnedMemory make_reduction_space(StreamHandle stream) {
    return make_zeroed_memory(reduction_header_bytes + max_reduced_bytes * max_reducing_blocks, stream);
}

}  // namespace tandem::detail::gpu
