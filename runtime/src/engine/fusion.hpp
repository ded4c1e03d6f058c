#pragma once

#include <tandem/devices/device.hpp>
#include <tandem/memory/footprint_rule.hpp>
#include <tandem/runtime/reduction.hpp>

#include "engine/check_records.hpp"

#include <memory>
#include <string>
#include <vector>

namespace tandem::detail {

struct Run;

/// Nodes of a graph that the engine sees as one task: kernels of one accelerator, or host tasks. That task has one
/// access for each buffer, which spans all that the steps touch there.
struct Fusion {
    struct Parameter {
        /// Among the accesses of the fused task.
        int access;
        Range elements;
        /// As `indexing_shape` gives it.
        Shape shape;
        /// Among the step's reductions, or -1.
        int reduction;
        FootprintRule footprint;
    };

    struct Step {
        const KernelCode* code;
        Geometry geometry;
        std::vector<Parameter> parameters;
        std::vector<Reduction> reductions;
        /// The parameters of the steps before it.
        std::size_t first_parameter;
    };

    DeviceId device = cpu_device;
    std::vector<Step> steps;
    /// The edges between the steps. What an accelerator compiles of it is under the engine's lock.
    Recording recording;
    /// Those of the last replay on an accelerator, under the same lock.
    std::vector<Binding> issued_bindings;
    std::vector<std::uint64_t> issued_versions;
    CheckRecord check_record;
};

/// The body of a fused task: the kernel or callable of each step, as they were when it was submitted.
struct FusedBodies {
    std::shared_ptr<Fusion> fusion;
    std::vector<std::shared_ptr<void>> bodies;
    /// How often each has been replaced.
    std::vector<std::uint64_t> versions;
};

/// Fills `bindings` for one step, from those of the fused task's run.
void bind_step(const Fusion::Step& step, const Run& run, Binding* bindings);

/// Issues the steps of a bound run on an accelerator. Throws Error.
Fence launch_steps(Run& run, Stream& stream, Timing* timing);

}  // namespace tandem::detail
