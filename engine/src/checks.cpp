#include <tandem/engine/checks.hpp>

#include <tandem/tasks/task_graph.hpp>

#include <tandem/engine/check_records.hpp>
#include <tandem/engine/fusion.hpp>

#include <memory>
#include <string>

namespace tandem::detail {
namespace {

LaunchCheck::Access check_of(const FootprintRule& rule, const Shape& grid, const Shape& shape, Index element_bytes) {
    if (!rule.follows_chunk()) return {element_bytes};
    return {element_bytes,
            [&rule, grid, shape](Range slices) {
                return rule.of({grid, slices}, shape);
            },
            rule.reach(grid, shape)};
}

LaunchCheck check_of(const Run& run, bool is_complete) {
    const Work& work = *run.work;
    LaunchCheck check{.accesses = {}, .is_complete = is_complete};
    for (int position = 0; position < std::ssize(work.parameters()); ++position) {
        const Argument& argument = work.arguments[position];
        const Index element_bytes = argument.buffer().element_bytes;
        LaunchCheck::Access& added = check.accesses.emplace_back(
            argument.uncounted ? LaunchCheck::Access{element_bytes}
                               : check_of(argument.footprint, work.geometry.grid, argument.shape, element_bytes));
        added.must_set_all =
            is_complete && argument.mode == AccessMode::overwrite && run.uses[position].mode == AccessMode::overwrite;
    }
    return check;
}

const std::vector<Fusion::Step>& steps_of(const Run& run) {
    return static_cast<const FusedBodies*>(run.launch.kernel)->fusion->steps;
}

LaunchCheck check_of(const Run& run, const Fusion::Step& step) {
    LaunchCheck check;
    for (const Fusion::Parameter& parameter : step.parameters) {
        const BufferState& buffer = run.work->arguments[parameter.access].buffer();
        check.accesses.push_back(check_of(parameter.footprint, step.geometry.grid, buffer.shape, buffer.element_bytes));
    }
    return check;
}

std::string spelled(Range range) {
    return "[" + std::to_string(range.first) + ", " + std::to_string(range.last) + ")";
}

Error error_for(const Violation& violation, const std::string& culprit, BufferState& buffer) {
    const Memory::Lock lock{buffer.storage.lock};
    const bool is_outside = violation.kind == Violation::Kind::outside_footprint;
    const std::string element = "element " + std::to_string(violation.index) + " of " +
                                (buffer.name.empty() ? "the buffer" : "buffer " + buffer.name) + " in its access " +
                                std::to_string(violation.access);
    const std::string footprint =
        "the footprint " + spelled(violation.footprint) + " of its slices " + spelled(violation.slices);
    return Error{is_outside ? culprit + " touched " + element + ", outside " + footprint
                            : culprit + " did not set " + element + ", though it overwrites " + footprint};
}

}  // namespace

bool needs_check(const Work& work, DeviceId device) {
    // Checked code may round differently, so a reproducible kernel has it every time.
    return work.check_record != nullptr && (work.options.is_reproducible || !work.check_record->has_passed(device));
}

void attach_checks(Run& run, bool is_complete) {
    if (run.work->options.is_fused) {
        for (const Fusion::Step& step : steps_of(run)) run.checks.push_back(check_of(run, step));
    } else {
        run.launch.check = &run.checks.emplace_back(check_of(run, is_complete));
    }
    if (run.device == cpu_device) return;
    run.reports = run.memory->allocator().pinned(std::ssize(run.checks) * Index{sizeof(Violation)}, run.device);
    auto* report = reinterpret_cast<Violation*>(run.reports.data());
    for (LaunchCheck& check : run.checks) check.report = std::construct_at(report++);
}

void verify_checks(const Run& run) {
    if (run.device == cpu_device && !run.checks.empty()) return verify_overwritten(run.launch, run.slices);
    for (std::size_t number = 0; number < run.checks.size(); ++number) {
        const Violation& violation = *run.checks[number].report;
        if (violation.access == 0) continue;
        if (!run.work->options.is_fused) throw Violation{violation};
        const Fusion::Step& step = steps_of(run)[number];
        throw error_for(violation, "kernel " + std::string{step.code->name},
                        run.work->arguments[step.parameters[violation.access - 1].access].buffer());
    }
}

void fail_for_exception(Task& task) noexcept {
    if (task.has_failed()) return;
    try {
        try {
            throw;
        } catch (const Violation& violation) {
            throw error_for(violation, task.description(), BufferState::of(task.accesses[violation.access - 1]));
        }
    } catch (const LostData& lost) {
        task.skip(lost.cause);
    } catch (...) {
        task.fail(TaskGraph::of(task).make_failure(task, std::current_exception()));
    }
}

}  // namespace tandem::detail
