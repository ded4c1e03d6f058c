#include <tandem/engine/fusion.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

void note_changes(const FusedBodies& bodies, const std::vector<Binding>& bindings) {
    Fusion& fusion = *bodies.fusion;
    const bool has_moved = bindings != fusion.issued_bindings;
    if (!has_moved && bodies.versions == fusion.issued_versions) return;
    fusion.issued_bindings.resize(bindings.size());
    fusion.issued_versions.resize(bodies.versions.size());
    const auto is_elsewhere = [&](const Fusion::Parameter& parameter) {
        return bindings[parameter.access] != fusion.issued_bindings[parameter.access];
    };
    for (int step = 0; step < std::ssize(fusion.steps); ++step) {
        if (bodies.versions[step] != fusion.issued_versions[step] ||
            (has_moved && std::ranges::any_of(fusion.steps[step].parameters, is_elsewhere)))
            fusion.recording.changed.push_back(step);
    }
    fusion.issued_bindings = bindings;
    fusion.issued_versions = bodies.versions;
}

/// Fills `bindings` for one step, from those of the fused task's run.
void bind_step(const Fusion::Step& step, const Run& run, Binding* bindings) {
    for (const Fusion::Parameter& parameter : step.parameters) {
        const Binding& all = run.bindings[parameter.access];
        const Range window = parameter.binding.window;
        const Index skipped = window.empty() ? 0 : window.first - all.window.first;
        *bindings = parameter.binding;
        bindings++->data =
            static_cast<std::byte*>(all.data) + skipped * run.work->arguments[parameter.access].buffer().element_bytes;
    }
}

}  // namespace

Violation* reports_of_steps(const Run& run) {
    const Block& reports =
        run.reports ? run.reports : static_cast<const FusedBodies*>(run.launch.kernel)->fusion->reports;
    return reinterpret_cast<Violation*>(reports.data());
}

Fence launch_steps(Run& run, Stream& stream, Timing* timing) {
    const auto& bodies = *static_cast<const FusedBodies*>(run.launch.kernel);
    Fusion& fusion = *bodies.fusion;
    note_changes(bodies, run.bindings);
    run.step_bindings.resize(fusion.steps.back().first_parameter + fusion.steps.back().parameters.size());
    const auto launch_of = [&run, &bodies](int number) {
        const Fusion::Step& step = bodies.fusion->steps[number];
        Binding* bindings = run.step_bindings.data() + step.first_parameter;
        bind_step(step, run, bindings);
        Violation* const reports = reports_of_steps(run);
        return Launch{.code = step.code,
                      .kernel = bodies.bodies[number].get(),
                      .geometry = step.geometry,
                      .slices = {0, step.geometry.slices()},
                      .bindings = bindings,
                      .binding_count = static_cast<int>(step.parameters.size()),
                      .interior = step.interior,
                      .check = run.checks.empty() ? nullptr : &run.checks[number],
                      .report = reports != nullptr ? reports + number : nullptr};
    };
    const Fence fence = run.checks.empty() ? stream.replay(fusion.recording, launch_of, timing)
                                           : stream.launch_each(fusion.recording, launch_of, timing);
    fusion.recording.changed.clear();
    return fence;
}

}  // namespace tandem::detail
