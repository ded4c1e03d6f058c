#include "engine/readiness.hpp"

#include "engine/buffer_state.hpp"

#include <algorithm>
#include <unordered_set>

namespace tandem::detail {
namespace {

/// The tasks that depend on `task` and have started all the same, because they went behind it in a stream.
std::unordered_set<const Task*> find_chained_behind(const Task& task) {
    std::unordered_set<const Task*> found;
    for (std::vector<const Task*> open{&task}; !open.empty();) {
        const Task& next = *open.back();
        open.pop_back();
        for (const Task::Edge& edge : next.successors) {
            const bool is_chained = edge.successor->kind == TaskKind::kernel && edge.successor->started;
            if (is_chained && found.insert(edge.successor).second) open.push_back(edge.successor);
        }
    }
    return found;
}

}  // namespace

void resolve_shapes(Task& task) {
    for (TaskAccess& access : task.accesses) {
        const BufferState& buffer = *access.buffer;
        const bool sees_list = buffer.is_list && !access.finds_list_cleared;
        access.shape = sees_list ? Shape{buffer.storage.bytes / buffer.element_bytes} : buffer.shape;
        access.uncounted = sees_list ? buffer.uncounted : nullptr;
    }
    if (task.grid_from_list)
        task.geometry.grid = task.accesses.back().shape.size() * std::max(task.items_per_element, 1);
}

SharedFailure missing_input(const Task& task) {
    for (const TaskAccess& access : task.accesses) {
        if (!access.reads_values()) continue;
        const BufferState& buffer = *access.buffer;
        if (SharedFailure failure = buffer.storage.failure_in(buffer.bytes_of(access.ordered_elements))) return failure;
    }
    return nullptr;
}

const char* find_misfit(const Task& task) {
    for (const TaskAccess& access : task.accesses) {
        if (access.buffer->is_withdrawn) return "its wrapped buffer was destroyed first";
        if (!task.grid_from_list && !access.buffer->is_list) continue;
        if (const char* misfit = access.footprint.misfit(task.geometry.grid, access.shape)) return misfit;
    }
    return nullptr;
}

bool can_run_uncounted(const Task& task) {
    return std::ranges::all_of(task.accesses, [&](const TaskAccess& access) {
        if (!access.uncounted) return true;
        const bool spans_grid = task.grid_from_list && access.buffer == task.accesses.back().buffer;
        const FootprintKind kind = access.footprint.kind();
        return task.code->native == nullptr && access.mode == AccessMode::read && task.geometry.grid.dimensions == 1 &&
               (kind == FootprintKind::whole || (spans_grid && kind == FootprintKind::each));
    });
}

std::optional<DeviceId> chain_device(const Task& task) {
    std::optional<DeviceId> device;
    for (const TaskRef ref : task.predecessors) {
        const Task* predecessor = ref.unfinished();
        if (predecessor == nullptr) continue;
        const DeviceId id = predecessor->issued.stream->device().id();
        if (predecessor->failure || device.value_or(id) != id) return std::nullopt;
        device = id;
    }
    return device;
}

void mark_outputs_unwritten(const Task& task) {
    for (const TaskAccess& access : task.accesses) {
        BufferState& buffer = *access.buffer;
        if (access.mode == AccessMode::read) continue;
        buffer.storage.failures.assign(buffer.bytes_of(access.ordered_elements), task.failure);
    }
    // Chained tasks have gone ahead of the failure, and will not come back to replace what it has just marked.
    for (const Task* later : find_chained_behind(task)) {
        for (const TaskAccess& access : later->accesses) {
            if (access.mode == AccessMode::read || access.reads_values()) continue;
            BufferState& buffer = *access.buffer;
            buffer.storage.failures.update(buffer.bytes_of(access.ordered_elements), [&](Range, SharedFailure& mark) {
                if (mark == task.failure) mark = nullptr;
            });
        }
    }
}

}  // namespace tandem::detail
