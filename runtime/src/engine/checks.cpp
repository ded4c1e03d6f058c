#include "engine/checks.hpp"

#include <tandem/queues/error.hpp>

#include "engine/buffer_state.hpp"
#include "engine/check_records.hpp"
#include "engine/fusion.hpp"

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
    const Task& task = *run.task;
    LaunchCheck check{.accesses = {}, .is_complete = is_complete};
    for (int position = 0; position < task.parameter_count(); ++position) {
        const TaskAccess& access = task.accesses[position];
        const Index element_bytes = access.buffer->element_bytes;
        LaunchCheck::Access& added = check.accesses.emplace_back(
            access.uncounted ? LaunchCheck::Access{element_bytes}
                             : check_of(access.footprint, task.geometry.grid, access.shape, element_bytes));
        added.must_set_all =
            is_complete && access.mode == AccessMode::overwrite && run.uses[position].mode == AccessMode::overwrite;
    }
    return check;
}

const std::vector<Fusion::Step>& steps_of(const Run& run) {
    return static_cast<const FusedBodies*>(run.launch.kernel)->fusion->steps;
}

LaunchCheck check_of(const Run& run, const Fusion::Step& step) {
    LaunchCheck check;
    for (const Fusion::Parameter& parameter : step.parameters) {
        const BufferState& buffer = *run.task->accesses[parameter.access].buffer;
        check.accesses.push_back(check_of(parameter.footprint, step.geometry.grid, buffer.shape, buffer.element_bytes));
    }
    return check;
}

std::string spelled(Range range) {
    return "[" + std::to_string(range.first) + ", " + std::to_string(range.last) + ")";
}

Error error_for(const Violation& violation, const std::string& culprit, const BufferState& buffer) {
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

bool needs_check(const Task& task, DeviceId device) {
    // Checked code may round differently, so a reproducible kernel has it every time.
    return task.check_record != nullptr && (task.is_reproducible || !task.check_record->passed.contains(device));
}

void attach_checks(Run& run, bool is_complete) {
    Task& task = *run.task;
    run.checks.clear();
    if (task.fused_on) {
        for (const Fusion::Step& step : steps_of(run)) run.checks.push_back(check_of(run, step));
    } else {
        run.launch.check = &run.checks.emplace_back(check_of(run, is_complete));
    }
    if (task.check_record != nullptr) {
        task.check_record->under_way += task.checked_on.empty() ? 1 : 0;
        task.checked_on.insert(run.device);
    }
    if (run.device == cpu_device) return poison_overwritten(run.launch);

    run.reports = run.memory.allocator().pinned(std::ssize(run.checks) * Index{sizeof(Violation)}, run.device);
    auto* report = reinterpret_cast<Violation*>(run.reports.data());
    for (LaunchCheck& check : run.checks) check.report = std::construct_at(report++);
}

void verify_checks(const Run& run) {
    if (run.device == cpu_device) return verify_overwritten(run.launch, run.slices);
    for (std::size_t number = 0; number < run.checks.size(); ++number) {
        const Violation& violation = *run.checks[number].report;
        if (violation.access == 0) continue;
        if (!run.task->fused_on) throw Violation{violation};
        const Fusion::Step& step = steps_of(run)[number];
        throw error_for(violation, "kernel " + std::string{step.code->name},
                        *run.task->accesses[step.parameters[violation.access - 1].access].buffer);
    }
}

void record_checks(Task& task) {
    if (task.checked_on.empty()) return;
    --task.check_record->under_way;
    for (const DeviceId device : std::exchange(task.checked_on, {})) {
        if (!task.failure) task.check_record->passed.insert(device);
    }
}

std::exception_ptr explain(const Run& run, const std::exception_ptr& cause) {
    try {
        std::rethrow_exception(cause);
    } catch (const Violation& violation) {
        const Task& task = *run.task;
        return std::make_exception_ptr(
            error_for(violation, task.description(), *task.accesses[violation.access - 1].buffer));
    } catch (...) {
        return cause;
    }
}

}  // namespace tandem::detail
