#pragma once

#include <tandem/devices/cpu/cpu_job.hpp>
#include <tandem/devices/device.hpp>
#include <tandem/memory/footprint.hpp>
#include <tandem/memory/placement.hpp>
#include <tandem/queues/failure.hpp>
#include <tandem/queues/packet.hpp>
#include <tandem/queues/signal.hpp>
#include <tandem/runtime/event.hpp>
#include <tandem/runtime/reduction.hpp>
#include <tandem/runtime/stats.hpp>
#include <tandem/scheduler/cost_model.hpp>
#include <tandem/scheduler/split.hpp>

#include "engine/progress.hpp"

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace tandem::detail {

struct BufferState;
struct CheckRecord;
class Gate;
struct QueueState;
struct Run;
struct Segment;

/// The running totals behind one KernelStats.
struct Account {
    Index dispatches = 0;
    Index resident_dispatches = 0;
    const char* reason = "";
    std::vector<DeviceStats> devices;

    DeviceStats& on(DeviceId device);
};

enum class TaskKind : std::uint8_t {
    kernel,
    host_task,
    /// A HostAccess. It runs for as long as the host keeps it.
    host_turn,
    /// Holds the later work of its queue.
    barrier,
    /// Does nothing, and so completes with the work that it depends on.
    marker,
};

/// Where an errand stands; see errands.hpp.
enum class Errand : std::uint8_t {
    /// It is no errand, or the engine has it now.
    none,
    waiting,
    running,
    done,
};

/// Refers to a task without keeping it. Records are reused but never freed, so it is safe to ask whether it still runs.
struct TaskRef {
    Task* task = nullptr;
    std::uint64_t serial = 0;

    /// The task if it has not finished, else null. Under the engine's lock.
    Task* unfinished() const;

    friend bool operator==(const TaskRef&, const TaskRef&) = default;
};

/// Some tasks, of which the finished ones may be forgotten.
class TaskSet {
public:
    void insert(TaskRef task);
    void clear() { tasks_.clear(); }
    auto begin() const { return tasks_.begin(); }
    auto end() const { return tasks_.end(); }

    friend bool operator==(const TaskSet&, const TaskSet&) = default;

private:
    std::vector<TaskRef> tasks_;
};

/// A task's kernel or callable: inside the record if it is small.
class TaskBody {
public:
    TaskBody() = default;
    TaskBody(const TaskBody&) = delete;
    TaskBody& operator=(const TaskBody&) = delete;

    void* allocate(std::size_t bytes, std::size_t alignment);
    /// For a body that something else keeps alive.
    void refer_to(void* object) { object_ = object; }
    /// `destructor` may be null.
    void set_destructor(void (*destructor)(void*)) { destructor_ = destructor; }
    void* object() const { return object_; }

    /// The destructor is the user's code, so it must not run under the engine's lock.
    bool needs_destroying() const { return destructor_ != nullptr; }
    void destroy();

private:
    void* object_ = nullptr;
    void (*destructor_)(void*) = nullptr;
    alignas(std::max_align_t) std::byte small_[128];
    /// Kept for the record's next use.
    std::vector<std::byte> large_;
};

struct TaskAccess {
    TaskAccess(std::shared_ptr<BufferState> accessed, AccessMode how, const Footprint& elements)
        : buffer(std::move(accessed)), mode(how), footprint(elements.rule()) {}

    std::shared_ptr<BufferState> buffer;
    AccessMode mode;
    FootprintRule footprint;
    Index most_per_item = 0;

    /// The elements by which it is ordered: its footprint, or all of them if that is not known yet.
    Range ordered_elements = {};
    /// The list was cleared since it was last appended to.
    bool finds_list_cleared = false;
    /// When it was admitted, a task that writes some of it had not finished.
    bool awaits_writer = false;
    /// Set when the task starts: the buffer's shape, and the segment that holds a list's length if only a device knows
    /// it.
    Shape shape = {};
    std::shared_ptr<Segment> uncounted = {};
    /// Set by the plan: accelerators reach it zero-copy, and the elements that habit says the host will read next.
    bool from_host = false;
    Range host_reads_next = {};
    /// Among the task's reductions, or -1.
    int reduction = -1;

    /// Whether the task cannot do without the old values, so that their failure is its own.
    bool reads_values() const { return !replaces_failures(mode) && !finds_list_cleared; }
    /// Whether they must be where it runs, if only so that it keeps them.
    bool fetches_values() const { return needs_values(mode) && !finds_list_cleared; }
};

/// All that an errand needs of a record, in two cache lines, which travel from thread to thread with it.
struct alignas(64) TaskCore {
    explicit TaskCore(Engine& owner) : engine(owner) {}

    /// Moves an errand on, unless another thread has. Acquire and release hand it from one to the other.
    bool pass(Errand from, Errand to) { return errand.compare_exchange_strong(from, to, std::memory_order_acq_rel); }

    void prefetch() const {
        __builtin_prefetch(this, 1);
        __builtin_prefetch(&body, 1);
    }

    Engine& engine;
    QueueState* queue = nullptr;
    const KernelCode* code = nullptr;
    /// In the pool, and in the engine's leftovers.
    Task* next_free = nullptr;
    /// Only for an errand.
    std::uint64_t ring_index = 0;
    /// The engine's and the handles'. The last release acquires, and so sees all that the others did to the record.
    std::atomic<int> references{0};
    TaskKind kind = TaskKind::marker;
    std::atomic<Errand> errand{Errand::none};
    std::uint8_t shelf = 0;
    /// A host task with accesses and no option, or a train of those; see trains.hpp.
    bool fits_train = false;
    Progress progress;
    alignas(64) TaskBody body;
};

/// What else the submitter says of a task. It does not change once the task is submitted.
struct TaskSpecification {
    /// The last access is to the list that gives the grid its length, and is no parameter of the kernel.
    bool grid_from_list = false;
    /// None: the devices of the runtime's list.
    std::optional<DeviceSet> devices;
    std::shared_ptr<const Policy> policy;
    double work_per_item = 1;
    bool is_reproducible = false;
    /// Not 0 for a task that drains a list: the items of its grid for each element.
    int items_per_element = 0;
    /// Where the steps run, if its body is FusedBodies.
    std::optional<DeviceId> fused_on;
    /// Opened by signals and by events that have no edge in this engine's graph.
    std::shared_ptr<Gate> gate;
    std::shared_ptr<SignalLink> completion_link;
    std::thread::id turn_holder;
};

/// Where a task stands in the engine. Under the engine's lock.
struct TaskState {
    Geometry geometry;
    bool barrier_bit = false;
    SignalLink* completion = nullptr;

    /// A closed gate counts in both.
    int unfinished_predecessors = 0;
    int unissued_predecessors = 0;
    bool gated = false;
    bool scheduled = false;
    bool started = false;
    /// `split` holds its plan.
    bool is_split = false;
    /// The split counts in the positions of a `Scale` that weighs the slices.
    bool is_weighed = false;
    /// In place of a split: the accelerator that runs all of it by routine, and how long that should take.
    DeviceId routine_device = cpu_device;
    double routine_seconds = 0;
    /// It goes to the resident stream of its queue, if nothing hinders that.
    bool is_resident = false;
    /// The governor has planned it.
    bool is_governed = false;
    /// Its routine was used up, and needs a new measurement.
    bool renews_routine = false;
    /// It has started, but its plan waits for another dispatch's measurements.
    bool awaits_plan = false;
    CostModel::Subject subject;
    Account* account = nullptr;
    /// Null if it needs no check outside checked mode. The devices are those that have been given a checked chunk.
    CheckRecord* check_record = nullptr;
    DeviceSet checked_on;
    /// Its chunk on the CPU, while threads may be working on it.
    Run* cpu_run = nullptr;
    /// The chunks that have not reached their device yet.
    int chunks_unlaunched = 0;
    /// Those that have reached it at least once, and have not ended.
    int chunks_under_way = 0;
    /// Each chunk goes behind this one, so that the last fence stands for all, and their times are not shared.
    Fence last_launch;
    /// A chunk may have to run again, or its appends be counted, so no work can be chained behind it.
    bool needs_checking = false;
    /// Chunks that have been handed out and have not ended.
    int chunks_running = 0;
    /// Set once all of the task is in one stream and cannot need to run again: work may be chained behind this fence.
    Fence issued;
    /// Somebody waits for `issued` to be set.
    bool reports_issue = false;
    /// The totals of its reductions are on the host, and not yet in their buffers.
    bool owes_totals = false;
    /// It drains a list, and has not found that empty yet.
    bool is_draining = false;
    /// It is a train whose errands have become tasks.
    bool is_dissolved = false;
    /// The last wait that came by in its search.
    WaitId visited_by = 0;

    /// Among all that the recorder has seen, or -1.
    Index step = -1;

    bool turn_ended = false;
    void* turn_data = nullptr;
};

/// The pooled record that a packet points to. Its vectors keep some memory from one use to the next.
struct Task : TaskCore, TaskSpecification, TaskState {
    struct Edge {
        Task* successor;
        /// The successor named this task's event.
        bool is_explicit;
        bool reads_result;
    };

    using TaskCore::TaskCore;

    TaskRef ref() { return {this, serial}; }
    int parameter_count() const { return static_cast<int>(accesses.size()) - (grid_from_list ? 1 : 0); }
    bool is_train() const { return fits_train && !errands.empty(); }
    bool is_routine() const { return routine_device != cpu_device; }
    /// Whether the plan of a kernel gives one device all of it.
    bool is_on_one_device() const { return is_routine() || split.sole_slot(); }
    std::string_view label() const { return name.empty() && code != nullptr ? code->name : name; }
    /// As messages call it: "kernel Saxpy".
    std::string description() const;

    /// Drops what the task was given. Not under the engine's lock, since this may free a buffer.
    void drop_inputs();
    /// Once it has finished. Under the engine's lock.
    void drop_edges();
    /// For the pool, after the last release.
    void make_blank();
    bool is_urgent() const;

    /// Relaxed: it only steers which thread runs the task.
    std::atomic<WaitId> wanted_by{0};

    /// What `body` refers to, if a graph shares it.
    std::shared_ptr<void> shared_body;
    std::string name;
    std::vector<TaskAccess> accesses;
    /// For an errand that was coupled.
    Task* train = nullptr;
    /// The events of this runtime that it starts after.
    std::vector<TaskHandle> after;
    /// One more, whose failure does not concern it.
    TaskHandle follows;
    std::vector<Reduction> reductions;
    /// A bundle has a reference to each of these until it has passed it, and a train until it has finished.
    std::vector<Task*> errands;

    /// Not 0 from admission until it finishes. Under the engine's lock, as are the next three.
    std::uint64_t serial = 0;
    std::vector<TaskRef> predecessors;
    std::vector<Edge> successors;
    Split split;

    /// The results. Anyone may read them once it has completed.
    SharedFailure failure;
    /// The failure is that of something that it needed.
    bool skipped = false;
    std::vector<ChunkRecord> chunks;
};

inline Task* TaskRef::unfinished() const {
    return serial != 0 && task->serial == serial ? task : nullptr;
}

/// Throws the failure of a completed task, if it has one.
void throw_if_failed(const Task& task);

}  // namespace tandem::detail
