#include "engine/engine.hpp"

#include <tandem/queues/backoff.hpp>
#include <tandem/runtime/files.hpp>
#include <tandem/scheduler/cost_model_text.hpp>

#include "engine/dependencies.hpp"
#include "engine/ending.hpp"
#include "engine/errands.hpp"
#include "engine/trains.hpp"
#include "engine/waiting.hpp"
#include "files/cost_model_file.hpp"

#include <algorithm>
#include <ostream>

namespace tandem::detail {
namespace {

using News = Mailbox::Letter::News;

/// The packets that one turn admits, so that the tasks among them get to run while more keep coming.
constexpr int max_packets_per_turn = 256;

/// Enough for a waiter to return, submit more and wait again.
constexpr double reservation_seconds = 15e-6;

}  // namespace

Engine::Engine(const DeviceList& list, RuntimeOptions options)
    : options_(std::move(options)),
      devices_(list, *this),
      executor_(devices_, memory_, intake_, power_monitor_, options_) {
    for (const std::string& failure : restore_power_settings(options_.power)) warn(failure);
    if (!options_.record_file.empty()) check_replaceable(options_.record_file);
    if (!options_.trace_file.empty()) check_replaceable(options_.trace_file);
    if (!options_.cost_model_file.empty()) {
        LoadedCostModel loaded = load_cost_model(options_.cost_model_file, cpu().info(), options_.on_warning);
        executor_.planner().costs() = std::move(loaded.model);
        if (!loaded.may_replace) options_.cost_model_file.clear();
    }
    executor_.planner().add_device(cpu().info());
    for (const auto& device : devices_.accelerators()) enrol(*device);
    if (list.any_gpus) gpu_starter_.schedule([this, list] { start_other_gpus(list); });
    dispatcher_.emplace(*this);
}

void Engine::enrol(Accelerator& device) {
    if (device.info().kind == DeviceKind::gpu) leave_gpus_at_exit();
    memory_.add(device);
    executor_.chunks().add_device(device);
    executor_.planner().add_device(device.info());
}

Engine::~Engine() = default;

void Engine::refuse_inheritance() {
    throw Error("a runtime cannot be used after fork: the child needs one of its own");
}

void Engine::start_other_gpus(const DeviceList& list) {
    const auto join = [this](std::unique_ptr<Accelerator> device) {
        const Lock lock{*this};
        enrol(*device);
        devices_.add(std::move(device));
    };
    const auto note = [this](MissingDevice device) { Lock{*this}.devices().add(std::move(device)); };
    const DeviceId first_id = Lock{*this}.devices().next_id();
    detail::start_other_gpus(list, first_id, join, note);
}

std::vector<std::string> Engine::shut_down() {
    std::vector<std::string> complaints;
    std::call_once(shutting_down_, [&] {
        gpu_starter_.stop();
        finish_work();
        power_monitor_.stop();
        dispatcher_.reset();
        cpu().stop();
        complaints = write_files();
    });
    return complaints;
}

void Engine::finish_work() {
    const auto try_close = [&] {
        const Lock lock{*this};
        lock.catch_up();
        advance();
        // Copies that no task waits for any more must end too, since their memory may be freed next.
        if (!executor_.is_idle() || intake_.has_packets() || polling_.load()) return false;
        executor_.refuse_work();
        shut_down_.store(true, std::memory_order_relaxed);
        return true;
    };
    help_until(*this, try_close);
}

void Engine::save_cost_model(const std::filesystem::path& path) {
    const std::string text = to_text(Lock{*this}.executor().planner().costs());
    replace_file(path, [&](std::ostream& out) { out << text; });
}

Workload Engine::take_workload() {
    if (!options_.records) throw UsageError("this runtime does not record; set RuntimeOptions::records");
    Workload workload;
    Index dropped = 0;
    {
        const Lock lock{*this};
        Recorder& recorder = *executor_.ledger().recorder();
        workload = recorder.take(executor_.planner().costs());
        dropped = recorder.dropped();
    }
    if (dropped > 0) warn("the record was full, and lacks " + std::to_string(dropped) + " steps");
    return workload;
}

std::vector<std::string> Engine::write_files() {
    std::vector<std::string> complaints;
    const auto write_trace = [&](std::ostream& out) {
        const Lock lock{*this};
        std::vector<DeviceInfo> devices{cpu().info()};
        for (const auto& device : devices_.accelerators()) devices.push_back(device->info());
        const Trace& trace = *executor_.ledger().trace();
        trace.write(out, devices);
        if (trace.dropped() > 0)
            warn("the trace was full, and lacks its last " + std::to_string(trace.dropped()) + " records");
    };
    const auto attempt = [&](const std::filesystem::path& path, auto write) {
        try {
            if (!path.empty()) write(path);
        } catch (const Error& error) {
            complaints.emplace_back(error.what());
        }
    };
    attempt(options_.trace_file, [&](const auto& path) { replace_file(path, write_trace); });
    attempt(options_.record_file, [&](const auto& path) {
        replace_file(path, [&](std::ostream& out) { out << take_workload().to_text(); });
    });
    attempt(options_.cost_model_file, [&](const auto& path) { save_cost_model(path); });
    return complaints;
}

Engine::Lock::~Lock() {
    engine_.take_turns_and_unlock();
    if (then_ == Then::recruit) engine_.cpu().recruit();
}

void Engine::Lock::catch_up() const {
    const std::uint64_t submitted = engine_.intake_.stamped();
    for (Backoff backoff; engine_.intake_.taken() < submitted;) {
        // A producer between taking its number and publishing needs nothing that this thread holds.
        if (!engine_.admit_next()) backoff.pause();
    }
}

void Engine::Lock::catch_up(QueueState& queue) const {
    const std::uint64_t submitted = queue.ring->write_index();
    catch_up();
    engine_.intake_.take_below(queue, submitted);
    catch_up();
}

void Engine::Lock::admit(Task& task, const Packet& packet) const {
    if (task.queue != nullptr) {
        catch_up(*task.queue);
        Intake::add(*task.queue);
    }
    engine_.admit(task, packet);
}

bool Engine::try_turn() {
    if (!(has_news() || is_polling()) || !lock_.try_lock()) return false;
    take_turns_and_unlock();
    return true;
}

bool Engine::poll() {
    return (has_news() || is_polling()) && now_seconds() >= reserved_until_.load(std::memory_order_relaxed) &&
           try_turn();
}

void Engine::finished(CpuJob& job) {
    Run& run = static_cast<Run&>(job);
    if (run.is_timed) run.end_time = now_seconds();
    if (run.task->kind == TaskKind::host_task) destroy_body(*run.task);
    // The waiter has the engine's state in its cache. Moving that to another core and back takes over 10 us.
    if (run.task->kind == TaskKind::kernel && run.was_shared_with_waiter()) {
        reserved_until_.store(now_seconds() + reservation_seconds, std::memory_order_relaxed);
        if (!run.was_ended_by_waiter()) {
            mailbox_->post({News::chunk_ended, run.task, &run});
            return mailbox_->doorbell().ring();  // In case that the waiter has gone on to other work.
        }
    }
    if (lock_.try_lock()) {
        executor_.chunks().ended_on_cpu(run);
        return take_turns_and_unlock();
    }
    mailbox_->post({News::chunk_ended, run.task, &run});
    try_turn();
}

void Engine::take_turns_and_unlock() {
    do {
        advance();
        const Executor::Leftovers leftovers = executor_.take_leftovers();
        lock_.unlock();
        clean_up(leftovers);
    } while (mailbox_->has_letters() && lock_.try_lock());
}

void Engine::advance() {
    read_mail();
    executor_.run_scheduled();
    int admitted = 0;
    while (admitted < max_packets_per_turn && admit_next()) ++admitted;
    if (admitted < max_packets_per_turn) intake_.gather_errands();

    ChunkRunner& chunks = executor_.chunks();
    if (polling_.load(std::memory_order_relaxed) && chunks.poll()) {
        completions_.store(completions_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    }
    executor_.review();
    executor_.run_scheduled();
    chunks.flush();
    if (const bool polling = chunks.needs_polling() || executor_.needs_reviews();
        polling != polling_.load(std::memory_order_relaxed)) {
        polling_.store(polling);
        if (polling) mailbox_->doorbell().ring();
    }
    if (const double due = executor_.planner().due_time(); due != due_time())
        due_time_.store(due, std::memory_order_relaxed);
}

bool Engine::admit_next() {
    Packet packet;
    if (!intake_.take(packet)) return false;
    admit(*static_cast<Task*>(packet.record), packet);
    intake_.admitted();
    if (!executor_.wants_foresight()) executor_.run_scheduled();
    return true;
}

void Engine::admit(Task& task, const Packet& packet) {
    if (task.fits_train) return admit_or_couple(executor_, task);
    for (const TaskHandle& event : task.after) adopt(event.task());
    if (task.follows) adopt(task.follows.task());
    executor_.admit(task, packet);
}

void Engine::admit_errands(QueueState& queue, std::uint64_t first_index, std::span<Task* const> errands) {
    // An adopted errand is not put behind a barrier, so a bundle must be free to start.
    if (errands.size() < least_bundle_size || queue.last_barrier.unfinished() != nullptr ||
        !executor_.allows_bundles()) {
        for (Task* errand : errands) {
            errand->pass(Errand::waiting, Errand::none);
            executor_.admit(*errand, host_packet);
        }
    } else {
        Task& bundle = tasks_.take();
        bundle.errands.assign(errands.begin(), errands.end());
        make_bundle(bundle, queue);
        queue.unfinished -= errands.size() - 1;
        executor_.admit(bundle, host_packet);
        while (!queue.bundles.empty() && queue.bundles.front().second.unfinished() == nullptr)
            queue.bundles.pop_front();
        queue.bundles.emplace_back(first_index, bundle.ref());
    }
    executor_.run_scheduled();
}

void Engine::adopt(Task& errand) {
    // Its queue is there for as long as it or its bundle is unfinished, which does not change under the lock.
    const auto is_open = [&] {
        const Errand state = errand.errand.load(std::memory_order_acquire);
        return state == Errand::waiting || state == Errand::running;
    };
    if (is_open() && errand.fits_train) return uncouple(executor_, errand);
    if (is_open() && errand.queue->ring) intake_.take_below(*errand.queue, errand.ring_index + 1);
    const bool is_waiting = errand.pass(Errand::waiting, Errand::none);
    if (!is_waiting && !errand.pass(Errand::running, Errand::none)) return;

    QueueState& queue = *errand.queue;
    const auto later =
        std::ranges::upper_bound(queue.bundles, errand.ring_index, {}, [](const auto& one) { return one.first; });
    TaskPool::retain(errand);
    Intake::add(queue);
    executor_.adopt(errand, {}, !is_waiting);
    order_after(errand.ref(), *std::prev(later)->second.task);
}

void Engine::read_mail() {
    for (Mailbox::Letter letter{}; mailbox_->has_letters() && mailbox_->take(letter);) {
        switch (letter.news) {
            case News::chunk_ended: executor_.chunks().ended_on_cpu(*letter.run); break;
            case News::gate_opened: executor_.gate_opened(*letter.task); break;
            case News::body_destroyed: executor_.body_destroyed(*letter.task); break;
        }
    }
}

void Engine::clean_up(Executor::Leftovers leftovers) {
    TaskPool::Returns returns{tasks_};
    while (Task* task = leftovers.to_destroy) {
        leftovers.to_destroy = task->next_free;
        destroy_body(*task);
        mailbox_->post({News::body_destroyed, task, nullptr});
    }
    while (Task* task = leftovers.to_release) {
        leftovers.to_release = task->next_free;
        if (task->fits_train) {
            for (Task* errand : task->errands) returns.release(*errand);
        }
        task->drop_inputs();
        returns.release(*task);
    }
}

}  // namespace tandem::detail
