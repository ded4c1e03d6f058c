#pragma once

#include <tandem/engine/specs.hpp>
#include <tandem/scheduler/scheduler.hpp>
#include <tandem/tasks/task_queue.hpp>

#include <vector>

namespace tandem::detail {

class Account;
struct CheckRecord;
class CpuJob;

/// An access of a task that has started, with the buffer as it was found.
struct Argument : TaskAccess, AccessDetail {
    BufferState& buffer() const { return BufferState::of(*this); }

    /// The elements by which it is ordered.
    Region ordered() const { return history->region_of(*this); }

    /// A list's has its length.
    Layout layout = {};
    /// The segment that holds a list's length, if only a device knows it. The list then counts as full.
    std::shared_ptr<Segment> uncounted = {};
    Reuse reuse = {};
    /// Set by the plan: accelerators reach it zero-copy, and the elements that habit says the host will read next.
    bool from_host = false;
    Range host_reads_next = {};
};

/// A task that has started: what it works on, and how that is shared out. One thread at a time changes it, and the
/// lanes read it while they have its runs.
struct Work {
    /// These two span a task. It keeps its memory for the next.
    void open(Task& started);
    void close();

    /// Notes the shapes and the reuse of the buffers. Returns the failure that left some input without a value.
    SharedFailure look_at_buffers();
    /// Why a footprint does not fit, or empty. Submission has checked all that it could know.
    std::string find_misfit() const;
    void throw_if_misfit() const;

    /// The arguments that the body takes.
    std::span<const Argument> parameters() const {
        return std::span{arguments}.first(arguments.size() - (options.grid_from_list ? 1 : 0));
    }
    Range all_slices() const { return {0, geometry.slices()}; }
    /// The elements of `argument` that some slices touch.
    Region footprint_of(const Argument& argument, Range slices) const;
    /// The segment that holds the length of the grid, while only a device knows it.
    const Segment* uncounted_grid() const {
        return options.grid_from_list ? arguments.back().uncounted.get() : nullptr;
    }
    /// What the cost model counts so many slices as.
    double amount_of(Index slices) const {
        return static_cast<double>(slices * geometry.slice_size()) * options.work_per_item;
    }
    bool is_draining() const { return options.items_per_element > 0; }
    const QueueSettings& queue_settings() const { return *task->queue.load(std::memory_order_relaxed)->settings; }

    Task* task = nullptr;
    const KernelCode* code = nullptr;
    void* body = nullptr;
    Geometry geometry;
    KernelOptions options;
    std::vector<Argument> arguments;
    Account* account = nullptr;
    /// Null if it needs no check outside checked mode.
    CheckRecord* check_record = nullptr;
    /// Where the predecessors end that it is chained behind.
    std::vector<Fence> chained_behind;

    /// By parameter, what the chunks have reduced that did not fill the buffer themselves.
    std::vector<Block> totals;
    /// One that did has been issued. Only one device has such chunks, and this is its own.
    bool has_filled_totals = false;

    Plan plan;
    /// It may be kept for the next dispatches, and the last that was has been used up.
    bool may_keep_plan = false;
    bool renews_plan = false;
    bool is_divisible = false;
    /// The split counts in the positions of a `Scale` that weighs the slices.
    bool is_weighed = false;
    /// As `Planner::arrivals` gave it for its plan.
    int known_arrivals = 0;
    /// It goes to the resident stream of its queue, if nothing hinders that.
    bool is_resident = false;

    /// By slot, where the latest run was launched. Each is its lane's.
    std::vector<Fence> last_launches;
    /// The runs that have not reached their device, and one more while others may follow. Whoever counts it down to 0
    /// acquires what the others did.
    std::atomic<int> unlaunched{0};
    /// Set if a run may have to be repeated, or something is left to the host, so that nothing can be chained behind
    /// it. Relaxed: `unlaunched` orders it.
    std::atomic<bool> needs_host{false};
    /// Under the task's lock: its run on the CPU, while threads may be working on that.
    CpuJob* cpu_job = nullptr;
};

/// Stores the failure of a task on all that it should have written.
void mark_outputs_unwritten(const Task& task) noexcept;

}  // namespace tandem::detail
