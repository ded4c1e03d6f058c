#include <tandem/engine/engine.hpp>
#include <tandem/tasks/waiting.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

Recruiter::Settings threads_of(const CpuDevice& cpu, const CpuSettings& settings) {
    return {cpu.info().compute_units, cpu.arena_threads(), settings.enqueue};
}

}  // namespace

/// Lies in the marker that follows the buffer's users.
class Engine::Retirement {
public:
    Retirement(Engine& engine, const Task& marker, BufferState* buffer)
        : engine_(engine), marker_(marker), buffer_(buffer) {}
    ~Retirement() { marker_.state() == State::filling ? orphan(engine_, buffer_) : delete buffer_; }
    Retirement(const Retirement&) = delete;
    Retirement& operator=(const Retirement&) = delete;

    static void orphan(Engine& engine, BufferState* buffer) { buffer->next_orphan = engine.orphans_.exchange(buffer); }

private:
    Engine& engine_;
    const Task& marker_;
    BufferState* buffer_;
};

Engine::Engine(DeviceTable& table, const DeviceList& list, Settings settings, PowerWatch& watch,
               Observer* observer_or_null)
    : Services(table, threads_of(table.cpu(), list.cpu), *this, observer_or_null, std::move(settings.unobserved), watch,
               std::move(settings.plans)),
      warn(std::move(settings.warn)),
      prefetches_(settings.prefetches),
      on_gpu_(settings.on_gpu) {
    planner.add_device(table.cpu().info());
    for (const auto& device : table.accelerators()) enrol(*device);
    poller_.emplace(graph);
    const auto join = [this, &table](std::unique_ptr<Accelerator> device) {
        enrol(*device);
        table.add(std::move(device));
    };
    const auto note = [&table](MissingDevice device) { table.add(std::move(device)); };
    const auto start = [=, this, first_id = table.next_id()] {
        start_late_devices(
            list, first_id, [&] { return gpu_starter.is_wanted(); }, join, note);
    };
    if (list.any_gpus || list.has_late_emulated()) gpu_starter.prepare(start, list.has_late_emulated());
}

void Engine::enrol(Accelerator& device) {
    if (device.info().kind == DeviceKind::gpu) on_gpu_();
    memory.add(device);
    lanes_[device.id()].emplace(device, *this);
    planner.add_device(device.info());
}

Engine::~Engine() {
    // An outer call may have some of its work on the agenda, and a task that a host access held back may have a gate
    // too.
    const Agenda::Scope scope{nullptr};
    graph.pool().visit_unfinished([&](TaskPin task) { graph.force_gate(*task); });
    shut_down();
    for (const BufferState* buffer = orphans_; buffer != nullptr;) delete std::exchange(buffer, buffer->next_orphan);
}

void Engine::refuse_inheritance() {
    throw Error("a runtime cannot be used after fork: the child needs one of its own");
}

void Engine::shut_down() {
    const auto finish_work = [&] {
        const auto is_held = [](const Task& task) { return task.is<HostUse>() && !task.is_abandoned(); };
        await_all(graph, std::not_fn(is_held), {is_held});
    };
    finish_work();
    gpu_starter.stop();
    graph.refuse_work();
    finish_work();
    // Copies that no task waits for any more must end too, since their memory may be freed next.
    for (Backoff backoff; needs_polling(); backoff.pause()) graph.poll({});
    poller_.reset();
    graph.workers().stop();
}

void Engine::submit(Task& task, TaskQueue* queue, Packet& packet, std::span<const Predecessor> given) {
    if (const TaskRef overdue = submit_now(task, queue, packet, given); overdue.task != nullptr)
        slow_down(graph, queue != nullptr ? *queue : graph.continuations(), overdue);
}

TaskRef Engine::submit_now(Task& task, TaskQueue* queue, Packet& packet, std::span<const Predecessor> given) {
    if (task.is<Kernel>()) {
        count_queued(task, 1);
        lookout.note_submitted(task);
    }
    TaskRef overdue;
    try {
        overdue = queue != nullptr ? graph.submit(task, *queue, packet, given)
                                   : graph.submit(task, task.is<HostTask>() ? &graph.continuations() : nullptr, given);
    } catch (...) {
        if (task.is<Kernel>()) {
            count_queued(task, -1);
            lookout.note_finished(task);
        }
        Agenda::run();
        throw;
    }
    Agenda::run();
    return overdue;
}

void Engine::retire(BufferState* buffer) noexcept {
    TaskPin marker;
    try {
        marker = TaskPin{&graph.create()};
        marker->arena.make<Retirement>(*this, *marker, buffer);
        graph.submit_after_users(*marker, *buffer);
    } catch (const std::bad_alloc&) {
        if (!marker) Retirement::orphan(*this, buffer);
    }
    Agenda::run();
}

void Engine::run(Task& task) noexcept {
    task.is<HostTask>() ? host_tasks_.run(task) : static_cast<Dispatch*>(KernelSpec::of(task).work)->lead_on_cpu();
}

void Engine::anticipate(Task& task) noexcept {
    if (!prefetches_ || options_of(task).grid_from_list || options_of(task).is_fused) return;
    for (const auto& device : devices.accelerators()) lane(device->id()).prefetch(task);
}

bool Engine::withdraw(Task& task) noexcept {
    const Work* work = KernelSpec::of(task).work;
    if (work == nullptr) return false;
    const bool was_on_cpu = work->cpu_job != nullptr && work->cpu_job->withdraw();
    return was_on_cpu || work->unlaunched.load(std::memory_order_relaxed) > 0;
}

void Engine::poll() noexcept {
    for (const auto& device : devices.accelerators()) lane(device->id()).poll();
    dispatches_.poll();
    host_tasks_.poll();
}

bool Engine::needs_polling() const {
    const auto has_busy_lane = [&](const auto& device) { return lanes_[device->id()]->needs_polling(); };
    return std::ranges::any_of(devices.accelerators(), has_busy_lane) || dispatches_.needs_polling() ||
           host_tasks_.needs_polling();
}

void Engine::leave_gpus() {
    for (const auto& device : devices.accelerators()) {
        if (device->info().kind != DeviceKind::gpu) continue;
        const auto leave = [&](const Site& site) {
            if (device->fault() == nullptr) memory.evict_all(site);
            if (device->is_busy()) return false;
            lane(site.device).give_up("the process is ending");
            return true;
        };
        poll_until(graph, [&] { return lane(device->id()).try_exclusively(leave); });
    }
}

}  // namespace tandem::detail
