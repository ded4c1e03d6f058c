#include "engine/chunk_runner.hpp"

#include <tandem/queues/error.hpp>

#include "engine/appends.hpp"
#include "engine/buffer_state.hpp"
#include "engine/checks.hpp"
#include "engine/cutting.hpp"
#include "engine/dependencies.hpp"
#include "engine/fusion.hpp"
#include "engine/intake.hpp"
#include "engine/locality.hpp"
#include "engine/reductions.hpp"

#include <algorithm>
#include <thread>

namespace tandem::detail {
namespace {

/// Below the depth of a driver's own queue, at which a launch would block while the engine is locked.
constexpr std::size_t max_in_flight = 256;
/// Runs are never freed, so of a burst only the last few keep the memory of their piles.
constexpr std::size_t most_runs_with_piles = 16;

Error loss_of(const Accelerator& device) {
    return Error{device.info().name + " was lost: " + *device.fault()};
}

void throw_if_lost(const Accelerator& device) {
    if (device.fault()) throw loss_of(device);
}

std::size_t index_of(const Stream& stream) {
    const auto& streams = stream.device().streams();
    return std::ranges::find(streams, &stream, &std::unique_ptr<Stream>::get) - streams.begin();
}

void wait_for_predecessors(const Task& task, Stream& stream) {
    for (const TaskRef predecessor : task.predecessors) {
        if (const Task* chained = predecessor.unfinished()) stream.wait(chained->issued);
    }
}

/// Another stream would have to block the engine to wait for that.
bool follows_resident_work(const Task& task) {
    return std::ranges::any_of(task.predecessors, [](TaskRef predecessor) {
        const Task* chained = predecessor.unfinished();
        return chained != nullptr && chained->is_resident && !chained->issued.reached() &&
               chained->issued.stream == chained->queue->resident_stream;
    });
}

void note_under_way(Run& run) {
    if (!std::exchange(run.is_under_way, true)) ++run.task->chunks_under_way;
}

}  // namespace

Run& ChunkRunner::take_run(Task& task, DeviceId device) {
    if (free_runs_.empty()) free_runs_.push_back(&runs_.emplace_back(memory_));
    Run& run = *free_runs_.back();
    free_runs_.pop_back();
    ++task.chunks_running;
    run.task = &task;
    run.device = device;
    run.is_delivery = false;
    return run;
}

void ChunkRunner::deliver(Task& task) {
    Run& run = take_run(task, cpu_device);
    run.is_delivery = true;
    try_issue(run);
}

void ChunkRunner::start(Task& task, DeviceId device, std::size_t slot, Range positions) {
    const Range slices = task.is_weighed ? Scale{task}.slices_at(positions) : positions;
    if (slices.empty()) return task.split.finished(slot, positions.size(), std::nullopt, now_seconds());
    Run& run = take_run(task, device);
    ++task.chunks_unlaunched;
    run.slot = slot;
    run.fills_totals = device != cpu_device && !task.is_draining && slices.size() == task.geometry.grid.slices();
    task.owes_totals &= !run.fills_totals;
    run.slices = slices;
    run.positions = positions;
    run.launch = {.code = task.code,
                  .kernel = task.body.object(),
                  .geometry = task.geometry,
                  .slices = slices,
                  .urgent = task.is_urgent(),
                  .reproducible = task.is_reproducible,
                  .temporaries = &run,
                  .name = task.label()};
    run.threads = devices_.cpu().info().compute_units;
    run.timing = {.wants_start = ledger_.trace() != nullptr};
    // The planner has no estimate of these.
    run.is_timed =
        run.timing.wants_start || (ledger_.recorder() != nullptr && (task.kind != TaskKind::kernel || task.fused_on));
    if (const Segment* segment = uncounted_grid(task)) {
        run.launch.length_on_device = segment->count_on_device();
    } else if (task.kind == TaskKind::kernel) {
        planner_.forecast(run);
    }
    try_issue(run);
}

void ChunkRunner::try_issue(Run& run) {
    Task& task = *run.task;
    try {
        if (run.is_delivery) return deliver_totals(run, memory_) ? end(run) : parked_.push_back(&run);
        describe_uses(run);
        if (const SharedFailure failure = missing_input(run)) skip(task, failure);
        if (task.failure) return end(run);
        if (run.shares_writes && !run.is_under_way && task.chunks_under_way > 0) return parked_.push_back(&run);
        const bool issued = task.kind == TaskKind::host_turn ? grant_turn(run)
                            : run.device == cpu_device       ? issue_on_host(run)
                                                             : issue_on_accelerator(run);
        if (!issued) parked_.push_back(&run);
        ledger_.note_traffic(task);
    } catch (...) {
        fail(run, std::current_exception());
        end(run);
    }
}

bool ChunkRunner::is_checked(const Run& run) const {
    return checked_ ? !run.task->code->shares_itself : needs_check(*run.task, run.device);
}

bool ChunkRunner::grant_turn(Run& run) {
    const Use& use = run.uses[0];
    Site site{run.device};
    if (run.device != cpu_device) {
        Accelerator& device = memory_.allocator().device(run.device);
        throw_if_lost(device);
        site.upload_stream = device.streams()[Accelerator::upload_stream].get();
    }
    // The caller has none of Tandem's streams, so the copies to a device must have ended too.
    if (!memory_.acquire(run.uses, site) ||
        !use.storage->activities.can_order({use.space, use.bytes, use.mode != AccessMode::read}, cpu_device))
        return false;
    memory_.commit(run.uses, {});
    use.storage->is_lent = run.device != cpu_device;
    run.task->turn_data = use.address;
    run.task->progress.reach(Level::under_way);
    end(run);
    return true;
}

bool ChunkRunner::issue_on_host(Run& run) {
    if (!memory_.acquire(run.uses, {})) return false;
    Task& task = *run.task;
    bind(run);
    if (is_checked(run)) attach_checks(run, checked_);
    run.reset(run.launch, task.wanted_by,
              {run.threads, run.timing.seconds * devices_.cpu().info().compute_units, run.timing.wants_start});
    memory_.begin_on_cpu(run.uses);
    note_under_way(run);
    run.is_undisturbed = runs_on_cpu_++ == 0;
    if (task.kind == TaskKind::host_task) planner_.count_host_tasks(1);
    if (run.is_timed) run.issue_time = now_seconds();
    task.cpu_run = &run;
    --task.chunks_unlaunched;
    devices_.cpu().post(run);
    // The threads need not wait while the accelerators get their chunks.
    if (task.is_split && !task.split.sole_slot()) devices_.cpu().recruit();
    return true;
}

bool ChunkRunner::issue_on_accelerator(Run& run) {
    Task& task = *run.task;
    Accelerator& device = memory_.allocator().device(run.device);
    Lane& lane = lane_of(run.device);
    throw_if_lost(device);
    if (lane.in_flight_count >= (run.launch.urgent ? 2 : 1) * max_in_flight) {
        lane.backlog.push_back(&run);
        return true;
    }
    const bool is_resident = task.is_resident && suits_resident_stream(run);
    if (!is_resident && follows_resident_work(task)) return false;
    const std::size_t stream_index = is_resident ? index_of(*task.queue->resident_stream) : choose_stream(run);
    Stream& stream = *device.streams()[stream_index];
    // A lone chunk has nothing to overlap its uploads with, and saves an event by making them in its own stream.
    const bool is_lone = run.slices.size() == task.geometry.grid.slices();
    const Index copied_before = memory_.transfers().total_bytes();
    Stream& upload_stream = is_lone ? stream : *device.streams()[Accelerator::upload_stream];
    if (!is_resident && !memory_.acquire(run.uses, {run.device, &stream, &upload_stream})) return false;
    task.account->resident_dispatches += is_resident ? 1 : 0;
    run.is_undisturbed = is_lone && lane.in_flight_count == 0 && memory_.transfers().total_bytes() == copied_before;
    if (run.is_timed) run.issue_time = now_seconds();
    try {
        launch(run, stream);
        if (!task.needs_checking && !is_resident)
            send_results_ahead(run, is_lone ? stream : *device.streams()[Accelerator::download_stream]);
    } catch (...) {
        fail(run, std::current_exception());
        run.fence = stream.end();  // What did get into the stream still uses the chunk's memory.
    }
    note_under_way(run);
    lane.in_flight[stream_index].push_back(&run);
    ++lane.in_flight_count;
    return true;
}

/// If so, its memory has been acquired there.
bool ChunkRunner::suits_resident_stream(Run& run) {
    ResidentStream& stream = *run.task->queue->resident_stream;
    run.launch.binding_count = run.task->parameter_count();
    if (run.is_timed || is_checked(run) || !stream.accepts(run.launch)) return false;
    Stream& upload_stream = *stream.device().streams()[Accelerator::upload_stream];
    const bool is_acquired = memory_.acquire(run.uses, {run.device, &stream, &upload_stream});
    wait_for_predecessors(*run.task, stream);
    return !stream.take_hindrance() && is_acquired;
}

ResidentStream* ChunkRunner::resident_stream(DeviceId device, const ResidentCode& code, int units) {
    Accelerator& accelerator = memory_.allocator().device(device);
    throw_if_lost(accelerator);
    Lane& lane = lane_of(device);
    ResidentStream*& stream = lane.resident_streams[{&code, units}];
    if (stream == nullptr) stream = accelerator.add_resident_stream(code, units);
    lane.in_flight.resize(accelerator.streams().size());
    return stream;
}

void ChunkRunner::launch(Run& run, Stream& stream) {
    Task& task = *run.task;
    wait_for_predecessors(task, stream);
    if (!task.last_launch.reached() && &task.last_launch.stream->device() == &stream.device())
        stream.wait(task.last_launch);
    bind(run);
    open_segments(run, stream, memory_);
    if (task.owes_totals) open_totals(run, memory_);
    if (is_checked(run)) attach_checks(run, checked_);
    Timing* timing = run.is_timed ? &run.timing : nullptr;
    needs_flush_ = true;
    run.fence = task.fused_on ? launch_steps(run, stream, timing) : stream.launch(run.launch, timing);
    memory_.commit(run.uses, run.fence);
    task.needs_checking |= !close_segments(run, stream, memory_);
    task.last_launch = run.fence;
    const bool is_all_in_stream = --task.chunks_unlaunched == 0 &&
                                  (task.is_routine() || (task.split.sole_slot() == run.slot && task.split.all_given()));
    if (is_all_in_stream && !task.needs_checking) client_.issued(task, run.fence);
}

void ChunkRunner::send_results_ahead(Run& run, Stream& stream) {
    const Task& task = *run.task;
    for (std::size_t position = 0; position < run.uses.size(); ++position) {
        const TaskAccess& access = task.accesses[position];
        if (access.mode == AccessMode::read || access.mode == AccessMode::append) continue;
        const Range wanted = wanted_by_host(task, access);
        if (wanted.empty()) continue;
        const Fence sent = memory_.write_back(run.uses[position], access.buffer->bytes_of(wanted), stream);
        if (sent.stream == nullptr) continue;
        run.is_undisturbed = false;
        // A split counts the way back as part of the chunk, so that the CPU is not done long before the data is there.
        if (!task.is_on_one_device()) run.fence = sent;
    }
}

std::size_t ChunkRunner::choose_stream(const Run& run) {
    if (run.launch.urgent) return Accelerator::urgent_stream;
    Lane& lane = lane_of(run.device);
    std::size_t idle = 0;
    for (std::size_t index = Accelerator::first_compute_stream; index < Accelerator::first_resident_stream; ++index) {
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
    constexpr std::size_t compute_streams = Accelerator::first_resident_stream - Accelerator::first_compute_stream;
    return idle != 0 ? idle : Accelerator::first_compute_stream + ++lane.last_stream % compute_streams;
}

void ChunkRunner::add_device(const Accelerator& device) {
    lanes_[device.id()] = std::make_unique<Lane>();
    lane_of(device.id()).in_flight.resize(device.streams().size());
}

bool ChunkRunner::needs_polling() const {
    const auto is_busy = [&](const auto& device) {
        return lanes_[device->id()]->in_flight_count > 0 ||
               (!device->fault() && !std::ranges::all_of(device->streams(), &Stream::idle));
    };
    return !parked_.empty() || std::ranges::any_of(devices_.accelerators(), is_busy);
}

void ChunkRunner::leave_gpus() {
    const auto is_busy = [](const auto& device) {
        return !device->fault() && !std::ranges::all_of(device->streams(), &Stream::idle);
    };
    for (memory_.restore_all(); std::ranges::any_of(devices_.accelerators(), is_busy); memory_.restore_all()) {
        while (!poll()) std::this_thread::yield();
    }
    for (const auto& device : devices_.accelerators()) {
        if (device->info().kind != DeviceKind::gpu || device->fault()) continue;
        device->set_fault("the process is ending");
        // It is no news unless somebody meets it.
        lose(*device, std::make_shared<Failure>("a device", std::make_exception_ptr(loss_of(*device)), nullptr));
    }
}

void ChunkRunner::flush() {
    if (!std::exchange(needs_flush_, false)) return;
    for (const auto& device : devices_.accelerators()) device->flush();
}

bool ChunkRunner::poll() {
    bool progressed = false;
    for (const auto& device : devices_.accelerators()) progressed |= poll(*device);
    if (!progressed) return false;
    memory_.allocator().collect();
    memory_.transfers().take_completed([&](const TransferLog::Entry& copy) {
        planner_.observe(copy);
        ledger_.note_copy(copy);
    });
    retry_parked();
    return true;
}

void ChunkRunner::retry_parked() {
    retried_.swap(parked_);
    for (Run* run : retried_) try_issue(*run);
    retried_.clear();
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
    memory_.deliver_staged();
    for (std::deque<Run*>& runs : lane.in_flight) {
        while (!runs.empty() && runs.front()->fence.reached()) {
            Run& run = *runs.front();
            runs.pop_front();
            --lane.in_flight_count;
            complete(run);
        }
    }
    if (device.fault()) lose(device, client_.make_failure("a device", std::make_exception_ptr(loss_of(device))));
    while (!lane.backlog.empty() && lane.in_flight_count < max_in_flight) {
        Run& run = *lane.backlog.front();
        lane.backlog.pop_front();
        try_issue(run);
    }
    return lane.lost || completed() != before;
}

void ChunkRunner::lose(Accelerator& device, const SharedFailure& failure) {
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
    run.task->cpu_run = nullptr;
    memory_.end_on_cpu(run.uses);
    const bool has_siblings = run.task->chunks_running > 1;
    run.is_undisturbed &= --runs_on_cpu_ == 0;
    if (run.task->kind == TaskKind::host_task) planner_.count_host_tasks(-1);
    if (run.failure()) fail(run, run.failure());
    if (run.timing.wants_start) {
        run.timing.start = run.start_time();
        run.timing.seconds = run.end_time - run.start_time();
    } else if (run.is_timed) {
        run.timing.seconds =
            run.task->kind == TaskKind::kernel ? planner_.cpu_seconds(run) : run.end_time - run.issue_time;
    }
    complete(run);
    if (runs_on_cpu_ >= most_runs_with_piles) run.piles() = {};
    // The order of tasks keeps all but a task's own chunks away from what the CPU was using.
    if (has_siblings) retry_parked();
}

void ChunkRunner::complete(Run& run) {
    Task& task = *run.task;
    try {
        if (!run.checks.empty() && !task.failure) verify_checks(run);
    } catch (...) {
        fail(run, std::current_exception());
    }
    if (task.failure) return end(run);
    if (has_overflowed(run)) {
        ++task.chunks_unlaunched;
        return try_issue(run);
    }
    try {
        join_lists(run, memory_);
        if (task.owes_totals) join_totals(run);
    } catch (...) {
        fail(run, std::current_exception());
    }
    const Segment* grid = uncounted_grid(task);
    const Range slices = grid != nullptr ? Range{0, grid->count()} : run.slices;
    ledger_.note_chunk(task, run.device, slices, run.timing);
    if (task.kind == TaskKind::kernel) {
        planner_.observe(run, run.is_timed ? now_seconds() : 0);
        if (!run.slices.empty()) task.chunks.push_back({run.device, slices});
    }
    end(run);
}

void ChunkRunner::fail(Run& run, const std::exception_ptr& cause) {
    Task& task = *run.task;
    if (!task.failure) task.failure = client_.make_failure(task.description(), explain(run, cause));
}

void ChunkRunner::end(Run& run) {
    if (std::exchange(run.is_governed, false))
        planner_.governor().end_chunk(run.device, run.timing.seconds, now_seconds());
    if (std::exchange(run.is_under_way, false)) --run.task->chunks_under_way;
    drop_segments(run, memory_);
    if (!run.checks.empty()) {
        run.checks.clear();
        run.reports = {};
    }
    free_runs_.push_back(&run);
    --run.task->chunks_running;
    client_.chunk_ended(*run.task);
}

}  // namespace tandem::detail
