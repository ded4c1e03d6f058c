#include "engine/fusion.hpp"

#include "engine/buffer_state.hpp"
#include "engine/run.hpp"

namespace tandem::detail {

void bind_step(const Fusion::Step& step, const Run& run, Binding* bindings) {
    for (const Fusion::Parameter& parameter : step.parameters) {
        const Binding& all = run.bindings[parameter.access];
        const Index skipped = parameter.elements.empty() ? 0 : parameter.elements.first - all.window.first;
        *bindings++ = {.data = static_cast<std::byte*>(all.data) +
                               skipped * run.task->accesses[parameter.access].buffer->element_bytes,
                       .window = parameter.elements,
                       .extents = {parameter.shape[0], parameter.shape[1], parameter.shape[2]},
                       .rule = parameter.reduction >= 0 ? step.reductions[parameter.reduction].rule : nullptr};
    }
}

Fence launch_steps(Run& run, Stream& stream, Timing* timing) {
    const auto& [fusion, bodies] = *static_cast<const FusedBodies*>(run.launch.kernel);
    std::size_t parameters = 0;
    for (const Fusion::Step& step : fusion->steps) parameters += step.parameters.size();
    run.step_bindings.resize(parameters);
    run.steps.clear();
    Binding* bindings = run.step_bindings.data();
    for (const Fusion::Step& step : fusion->steps) {
        bind_step(step, run, bindings);
        run.steps.push_back({.code = step.code,
                             .kernel = bodies[run.steps.size()].get(),
                             .geometry = step.geometry,
                             .slices = {0, step.geometry.grid.slices()},
                             .bindings = bindings,
                             .binding_count = static_cast<int>(step.parameters.size())});
        bindings += step.parameters.size();
    }
    return stream.replay(fusion->recording, run.steps, timing);
}

}  // namespace tandem::detail
