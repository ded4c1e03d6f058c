#include "engine/chunk_runner.hpp"

#include <tandem/queues/error.hpp>

#include "engine/appends.hpp"
#include "engine/buffer_state.hpp"
#include "engine/dependencies.hpp"

#include <algorithm>

namespace tandem::detail {
namespace {

/// Below the depth of a driver's own queue, at which a launch would block while the engine is locked.
constexpr std::size_t max_in_flight = 256;

/// The segment that holds the length of the task's grid, while only a device knows it.
const Segment* uncounted_grid(const Task& task) {
    return task.grid_from_list ? task.accesses.back().uncounted.get() : nullptr;
}

Range footprint_of(const Run& run, const TaskAccess& access) {
    if (access.mode == AccessMode::append) return {};
    return access.uncounted ? Range{0, access.shape.size()} : access.footprint.of(run.launch.chunk(), access.shape);
}

/// The failure that has left some of the chunk's input without a value, as the loss of a device can at any time.
SharedFailure missing_input(const Run& run) {
    for (const Use& use : run.uses) {
        if (use.mode == AccessMode::write) continue;
        if (SharedFailure failure = use.storage->failure_in(use.bytes)) return failure;
    }
    return nullptr;
}

}  // namespace

void ChunkRunner::start(Task& task, DeviceId device, std::size_t slot, Range slices) {
    if (free_runs_.empty()) free_runs_.push_back(&runs_.emplace_back());
    Run& run = *free_runs_.back();
    free_runs_.pop_back();
    ++task.chunks_running;
    run.task = &task;
    run.slot = slot;
    run.device = device;
    run.launch = {.code = task.code, .kernel = task.body.object(), .geometry = task.geometry, .slices = slices};
    run.is_timed = false;
    if (const Segment* segment = uncounted_grid(task)) {
        run.launch.length_on_device = segment->count_on_device();
    } else if (task.kind == TaskKind::kernel) {
        const Planner::Forecast forecast = planner_.forecast(task, device, slices);
        run.launch.brief = forecast.brief;
        run.is_timed = forecast.worth_timing || device == cpu_device;
    }
    try_issue(run);
}

void ChunkRunner::try_issue(Run& run) {
    Task& task = *run.task;
    try {
        describe_uses(run);
        if (const SharedFailure failure = missing_input(run)) skip(task, failure);
        if (task.failure) return end(run);
        if (!(run.device == cpu_device ? issue_on_host(run) : issue_on_accelerator(run))) parked_.push_back(&run);
    } catch (...) {
        fail(run, std::current_exception());
        end(run);
    }
}

void ChunkRunner::describe_uses(Run& run) const {
    const Task& task = *run.task;
    run.uses.clear();
    for (int position = 0; position < task.parameter_count(); ++position) {
        const TaskAccess& access = task.accesses[position];
        Storage& storage = access.buffer->storage;
        // Elements that the footprint spans but the items may not set must keep their values.
        const bool leaves_gaps = access.mode == AccessMode::write &&
                                 (!access.footprint.is_dense(task.geometry.grid, access.shape) ||
                                  (uncounted_grid(task) != nullptr && access.footprint.separates_chunks()));
        const AccessMode mode = leaves_gaps || access.mode == AccessMode::append ? AccessMode::update : access.mode;
        const Range bytes = access.buffer->bytes_of(footprint_of(run, access)).intersection({0, storage.bytes});
        run.uses.push_back({&storage, bytes, mode});
    }
}

void ChunkRunner::bind(Run& run) const {
    const Task& task = *run.task;
    run.bindings.clear();
    for (int position = 0; position < task.parameter_count(); ++position) {
        const TaskAccess& access = task.accesses[position];
        const Shape shape = indexing_shape(task.geometry.grid, access.shape);
        run.bindings.push_back({.data = run.uses[position].address,
                                .window = footprint_of(run, access),
                                .extents = {shape[0], shape[1], shape[2]},
                                .count = access.uncounted ? access.uncounted->count_on_device() : nullptr,
                                .appends = access.mode == AccessMode::append});
    }
    run.launch.bindings = run.bindings.data();
    run.launch.binding_count = task.parameter_count();
}

bool ChunkRunner::issue_on_host(Run& run) {
    if (!memory_.acquire(run.uses, {})) return false;
    memory_.commit(run.uses, {});
    Task& task = *run.task;
    if (task.kind == TaskKind::host_turn) {
        task.turn_data = run.uses[0].address;
        task.progress.store(turn_granted);
        end(run);
        return true;
    }
    bind(run);
    run.reset(run.launch, task.wanted_by);
    devices_.cpu().post(run);
    return true;
}

bool ChunkRunner::issue_on_accelerator(Run& run) {
    Task& task = *run.task;
    Accelerator& device = memory_.allocator().device(run.device);
    Lane& lane = lane_of(run.device);
    if (lane.lost) throw Error(device.info().name + " was lost: " + *device.fault());
    if (lane.in_flight_count >= max_in_flight) {
        lane.backlog.push_back(&run);
        return true;
    }
    const std::size_t stream_index = choose_stream(run);
    Stream& stream = *device.streams()[stream_index];
    // A lone chunk has nothing to overlap its uploads with, and saves an event by making them in its own stream.
    const bool alone = task.split.slots() == 1;
    if (!memory_.acquire(run.uses,
                         {run.device, &stream, alone ? &stream : device.streams()[Accelerator::upload_stream].get()})) {
        return false;
    }
    for (const TaskRef predecessor : task.predecessors) {
        if (const Task* chained = predecessor.unfinished()) stream.wait(chained->issued);
    }
    bind(run);
    try {
        open_segments(run, stream, memory_);
        run.fence = stream.launch(run.launch, run.is_timed ? &run.seconds : nullptr);
        memory_.commit(run.uses, run.fence);
        if (close_segments(run, stream, memory_)) client_.issued(task, run.fence);
    } catch (...) {
        fail(run, std::current_exception());
        run.fence = stream.end();  // What did get into the stream still uses the chunk's memory.
    }
    lane.in_flight[stream_index].push_back(&run);
    ++lane.in_flight_count;
    return true;
}

std::size_t ChunkRunner::choose_stream(const Run& run) {
    const auto& streams = memory_.allocator().device(run.device).streams();
    Lane& lane = lane_of(run.device);
    std::size_t idle = 0;
    for (std::size_t index = Accelerator::first_compute_stream; index < streams.size(); ++index) {
        if (lane.in_flight[index].empty()) {
            if (idle == 0) idle = index;
            continue;
        }
        // Behind its own earlier chunk, so that their times are not shared, or behind what it depends on.
        const Task& newest = *lane.in_flight[index].back()->task;
        if (&newest == run.task) return index;
        const auto is_newest = [&](TaskRef predecessor) { return predecessor.unfinished() == &newest; };
        if (std::ranges::any_of(run.task->predecessors, is_newest)) return index;
    }
    const std::size_t compute_streams = streams.size() - Accelerator::first_compute_stream;
    return idle != 0 ? idle : Accelerator::first_compute_stream + ++lane.last_stream % compute_streams;
}

ChunkRunner::Lane& ChunkRunner::lane_of(DeviceId device) {
    while (lanes_.size() < static_cast<std::size_t>(device)) {
        const std::size_t streams = devices_.accelerators()[lanes_.size()]->streams().size();
        lanes_.emplace_back().in_flight.resize(streams);
    }
    return lanes_[device - 1];
}

bool ChunkRunner::needs_polling() const {
    return std::ranges::any_of(devices_.accelerators(),
                               [](const auto& device) {
                                   return !device->fault() && !std::ranges::all_of(device->streams(), &Stream::idle);
                               }) ||
           !parked_.empty() || std::ranges::any_of(lanes_, [](const Lane& lane) { return lane.in_flight_count > 0; });
}

bool ChunkRunner::poll() {
    bool progressed = false;
    for (const auto& device : devices_.accelerators()) progressed |= poll(*device);
    if (!progressed) return false;
    memory_.allocator().collect();
    retried_.swap(parked_);
    for (Run* run : retried_) try_issue(*run);
    retried_.clear();
    return true;
}

bool ChunkRunner::poll(Accelerator& device) {
    Lane& lane = lane_of(device.id());
    if (lane.lost) return false;
    const auto completed = [&] {
        Ticket total = 0;
        for (const auto& stream : device.streams()) total += stream->completed();
        return total;
    };
    const Ticket before = completed();
    device.poll();
    for (std::deque<Run*>& runs : lane.in_flight) {
        while (!runs.empty() && runs.front()->fence.reached()) {
            Run& run = *runs.front();
            runs.pop_front();
            --lane.in_flight_count;
            complete(run);
        }
    }
    if (device.fault()) lose(device);
    while (!lane.backlog.empty() && lane.in_flight_count < max_in_flight) {
        Run& run = *lane.backlog.front();
        lane.backlog.pop_front();
        try_issue(run);
    }
    return lane.lost || completed() != before;
}

void ChunkRunner::lose(Accelerator& device) {
    const std::string& name = device.info().name;
    const std::exception_ptr cause = std::make_exception_ptr(Error(name + " was lost: " + *device.fault()));
    const SharedFailure failure = client_.make_failure("a device", cause);
    Lane& lane = lane_of(device.id());
    lane.lost = true;
    for (std::deque<Run*>& runs : lane.in_flight) {
        for (Run* run : std::exchange(runs, {})) {
            if (!run->task->failure) run->task->failure = failure;
            end(*run);
        }
    }
    lane.in_flight_count = 0;
    memory_.lose(device.id(), failure);
}

void ChunkRunner::ended_on_cpu(Run& run) {
    if (run.failure()) fail(run, run.failure());
    run.seconds = run.busy_seconds() / devices_.cpu().info().compute_units;
    complete(run);
}

void ChunkRunner::complete(Run& run) {
    Task& task = *run.task;
    if (task.failure) return end(run);
    if (has_overflowed(run)) return try_issue(run);
    try {
        join_lists(run, memory_);
    } catch (...) {
        fail(run, std::current_exception());
    }
    if (task.kind == TaskKind::kernel) {
        planner_.observe(task, run.slot, run.launch.slices, run.is_timed ? std::optional{run.seconds} : std::nullopt);
        const Segment* grid = uncounted_grid(task);
        task.chunks.push_back({run.device, grid != nullptr ? Range{0, grid->count()} : run.launch.slices});
    }
    end(run);
}

void ChunkRunner::fail(Run& run, std::exception_ptr cause) {
    Task& task = *run.task;
    if (!task.failure) task.failure = client_.make_failure(task.description(), std::move(cause));
}

void ChunkRunner::end(Run& run) {
    drop_segments(run, memory_);
    free_runs_.push_back(&run);
    --run.task->chunks_running;
    client_.chunk_ended(*run.task);
}

}  // namespace tandem::detail
