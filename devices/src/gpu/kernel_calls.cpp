#include "gpu/kernel_calls.hpp"

#include <tandem/devices/gpu/bounds.hpp>
#include <tandem/devices/reducer.hpp>

#include <algorithm>

namespace tandem::detail::gpu {
namespace {

/// The workgroups of one call. HIP counts the items along a dimension in 32 bits.
constexpr Index max_blocks[3] = {(Index{1} << 32) / Geometry::max_workgroup_size - 1, 65535, 65535};
/// For a grid whose length only the device knows: enough to fill it, and few enough to cost little if they are idle.
constexpr Index blocks_per_unit = 8;

class Call final : public GpuCall {
public:
    Call(const Launch& launch, void* function, const CallSink& sink)
        : launch_(launch),
          sink_(sink),
          call_{function, {1, 1, 1}, {}, static_cast<unsigned>(launch.geometry.scratch_bytes)} {}

    /// The workgroups from `first` on, as many as one call can have.
    void make_from(const Index (&first)[3], Index most_across) {
        for (int dimension = 0; dimension < 3; ++dimension) {
            const Index extent = launch_.geometry.workgroup[dimension];
            const Index most = dimension == 0 ? most_across : max_blocks[dimension];
            origin[dimension] = launch_.chunk()[dimension].first + first[dimension] * extent;
            call_.blocks[dimension] = std::min(launch_.groups(dimension) - first[dimension], most);
            call_.threads[dimension] = extent;
        }
        launch_.code->call_gpu(launch_, *this);
    }

    /// All workgroups, in a few one-dimensional blocks that stride over them.
    void make_reducing(std::byte* space) {
        reduction_space = space;
        for (int dimension = 0; dimension < 3; ++dimension) origin[dimension] = launch_.chunk()[dimension].first;
        call_.blocks[0] = std::min<Index>(launch_.units(Body::group), max_reducing_blocks);
        call_.threads[0] = launch_.geometry.workgroup_size();
        call_.threads[1] = call_.threads[2] = 1;
        launch_.code->call_gpu(launch_, *this);
    }

private:
    void launch(void** arguments) const override {
        FunctionCall call = call_;
        call.arguments = arguments;
        sink_(call);
    }

    const Launch& launch_;
    const CallSink& sink_;
    FunctionCall call_;
};

}  // namespace

void make_calls(const Launch& launch, void* function, std::byte* reduction_space, const Card& card,
                const CallSink& sink) {
    Call call{launch, function, sink};
    if (launch.code->reduces) return call.make_reducing(reduction_space);
    if (launch.geometry.grid.dimensions == 1) {  // These kernels stride, so one call covers any length.
        const bool length_known = launch.length_on_device == nullptr;
        return call.make_from({0, 0, 0}, length_known ? max_blocks[0] : blocks_per_unit * card.info.compute_units);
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
