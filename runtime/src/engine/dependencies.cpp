#include "engine/dependencies.hpp"

#include "engine/buffer_state.hpp"
#include "engine/intake.hpp"

#include <algorithm>
#include <utility>

namespace tandem::detail {
namespace {

void add_edge(TaskRef from, Task::Edge edge) {
    Task* predecessor = from.unfinished();
    Task& successor = *edge.successor;
    if (predecessor == nullptr || predecessor == &successor) return;
    // A task gets all its edges in one go, so a repeated one is the predecessor's newest.
    if (std::vector<Task::Edge>& edges = predecessor->successors;
        edges.empty() || edges.back().successor != &successor) {
        edges.push_back(edge);
        successor.predecessors.push_back(from);
        ++successor.unfinished_predecessors;
        if (predecessor->issued.stream == nullptr) ++successor.unissued_predecessors;
    } else {
        edges.back().is_explicit |= edge.is_explicit;
        edges.back().reads_result |= edge.reads_result;
    }
}

void link_to_events(Task& task) {
    if (task.follows) order_after(task.follows.task().ref(), task);
    for (const TaskHandle& event : task.after) {
        Task& named = event.task();
        if (named.serial != 0) {
            add_edge(named.ref(), {&task, true, false});
        } else if (named.failure) {
            skip(task, named.failure);
        }
    }
}

void link_within_queue(Task& task, QueueState& queue) {
    order_after(queue.last_barrier, task);
    if (task.kind == TaskKind::barrier) queue.last_barrier = task.ref();
    if (task.barrier_bit) {
        for (const TaskRef earlier : queue.since_barrier_bit) order_after(earlier, task);
        queue.since_barrier_bit.clear();
    }
    queue.since_barrier_bit.insert(task.ref());
}

void link_by_access(Task& task, TaskAccess& access, Trace* trace) {
    BufferState& buffer = *access.buffer;
    access.ordered_elements = ordered_elements(task, access);
    access.finds_list_cleared = buffer.cleared;
    if (access.mode == AccessMode::append) buffer.cleared = false;
    if (buffer.cleared) return;

    buffer.users.update(access.ordered_elements, [&](Range, BufferState::Users& users) {
        add_edge(users.writer, {&task, false, access.reads_values()});
        access.awaits_writer |= users.writer.unfinished() != nullptr;
        if (trace != nullptr) trace->add_dependency(users.writer.serial, task.serial);
        if (access.mode == AccessMode::read) {
            if (users.writer.unfinished() == nullptr && trace == nullptr)
                users.writer = {};  // Lets neighbouring runs merge.
            users.readers.insert(task.ref());
            return;
        }
        for (const TaskRef reader : users.readers) order_after(reader, task);
        users.readers.clear();
        users.writer = task.ref();
    });
}

}  // namespace

void order_after(TaskRef earlier, Task& task) {
    add_edge(earlier, {&task, false, false});
}

Range ordered_elements(const Task& task, const TaskAccess& access) {
    const BufferState& buffer = *access.buffer;
    if (buffer.is_list) return all_elements;
    if (task.grid_from_list && access.footprint.kind() != FootprintKind::range) return {0, buffer.shape.size()};
    const Shape& grid = task.geometry.grid;
    return access.footprint.of({grid, {0, grid.slices()}}, buffer.shape);
}

void link_to_predecessors(Task& task, Trace* trace) {
    link_to_events(task);
    if (task.queue != nullptr) link_within_queue(task, *task.queue);
    // Reads come first, so that they still find the earlier writer of what the task itself writes too.
    for (const bool reading : {true, false}) {
        for (TaskAccess& access : task.accesses) {
            if ((access.mode == AccessMode::read) == reading) link_by_access(task, access, trace);
        }
    }
    if (trace == nullptr) return;
    for (const TaskRef predecessor : task.predecessors) trace->add_dependency(predecessor.serial, task.serial);
}

void find_needed_tasks(Task& task, WaitId wait, std::vector<Task*>& found) {
    found.assign(1, &task);
    task.visited_by = wait;
    for (std::size_t next = 0; next < found.size(); ++next) {
        for (const TaskRef ref : found[next]->predecessors) {
            Task* predecessor = ref.unfinished();
            if (predecessor != nullptr && std::exchange(predecessor->visited_by, wait) != wait)
                found.push_back(predecessor);
        }
    }
}

std::vector<Task*> find_tasks_of(const QueueState& queue, WaitId search) {
    std::vector<Task*> found;
    const auto add = [&](TaskRef ref) {
        Task* task = ref.unfinished();
        if (task != nullptr && task->queue == &queue && std::exchange(task->visited_by, search) != search)
            found.push_back(task);
    };
    // The last task with the barrier bit leads to all before it.
    std::ranges::for_each(queue.since_barrier_bit, add);
    for (std::size_t next = 0; next < found.size();) std::ranges::for_each(found[next++]->predecessors, add);
    return found;
}

void skip(Task& task, const SharedFailure& failure) {
    if (task.failure) return;
    task.failure = failure;
    task.skipped = true;
}

}  // namespace tandem::detail
