#include "pipeline/flow.hpp"

#include <tandem/engine/engine.hpp>
#include <tandem/runtime/runtime.hpp>
#include <tandem/runtime/task_options.hpp>

#include <thread>
#include <utility>

namespace tandem::detail {
namespace {

constexpr std::string_view step_name = "pipeline step";
/// Each item in flight may have a queue, so their rings are small. A full ring is only drained sooner.
constexpr std::size_t item_queue_capacity = 64;
/// Pushers that wait for a pop which no other thread seems to make get so much more room after this long. Each further
/// time takes twice as long, and gives four times the room.
constexpr std::size_t first_extra_room = 16;
constexpr std::chrono::milliseconds first_patience{500};
/// `wait` gives up after this long, since no room would help it.
constexpr std::chrono::seconds patience_of_wait{5};

/// A wait on the signal itself would keep the calling task's place among the runtime's threads.
void sleep_until_zero(Runtime& runtime, const Signal& signal,
                      std::optional<std::chrono::steady_clock::time_point> deadline) {
    Queue queue{runtime, {.capacity = 2}};
    const Event zero = queue.barrier_and({signal});
    if (!deadline) return zero.wait();
    if (!zero.wait_for(*deadline - std::chrono::steady_clock::now())) zero.cancel();
}

}  // namespace

Flow::Flow(PipelinePlan plan)
    : runtime_(plan.runtime->borrow()),
      when_full_(plan.options.when_full),
      has_sink_(plan.has_sink),
      lineup_(plan),
      stages_(std::move(plan.stages)),
      tasks_(runtime_) {}

template <class Condition>
void Flow::block_until(Lock& lock, Condition is_met) {
    while (!is_met()) {
        help_or_sleep(lock);
        lock.lock();
    }
}

/// Unlocks, and returns once something may have changed.
void Flow::help_or_sleep(Lock& lock, std::optional<Clock::time_point> deadline) {
    const std::thread::id caller = std::this_thread::get_id();
    if (lineup_.is_being_run_by(caller)) throw Error("a stage cannot wait for its own pipeline: that might never end");

    if (lineup_.runnable().count > 0) {
        lock.unlock();
        // The step has a task already. Another thread that gets this one leaves it, so as not to hold up the caller.
        const auto help = [this, caller] {
            if (std::this_thread::get_id() == caller) take_step(Lock{mutex_});
        };
        tasks_.submit(help, named(step_name)).wait();
    } else if (const std::optional<Event> work = lineup_.work_of_oldest()) {
        lock.unlock();
        // This joins in the work's CPU chunks, and throws if the work needs the caller to go on first.
        work->wait();
    } else {
        if (!unchanged_) unchanged_ = std::make_shared<Signal>(1);
        const std::shared_ptr<Signal> unchanged = unchanged_;
        lock.unlock();
        sleep_until_zero(runtime_, *unchanged, deadline);
    }
}

/// Whether an outcome waits to be popped, and no other thread than the caller has ever done that.
bool Flow::lacks_popper() const {
    return lineup_.has_output() && !has_many_poppers_ &&
           (popper_ == std::thread::id{} || popper_ == std::this_thread::get_id());
}

void Flow::await_room(Lock& lock) {
    for (; !is_closed_ && lineup_.is_full(); lock.lock()) {
        if (!lacks_popper()) {
            help_or_sleep(lock);
        } else if (!next_growth_ || Clock::now() < *next_growth_) {
            if (!next_growth_) next_growth_ = Clock::now() + first_patience * (1 << growths_);
            help_or_sleep(lock, next_growth_);
        } else {
            next_growth_.reset();
            lineup_.set_extra_room(first_extra_room << 2 * growths_);
            const bool is_first = ++growths_ == 1;
            publish(std::exchange(lock, Lock{mutex_, std::defer_lock}));
            if (is_first)
                engine_.warn(
                    "a pipeline without a sink is full and nobody pops, so it takes more items than max_waiting");
        }
    }
}

bool Flow::push(Offer offer, Patience patience) {
    Lineup::Entries gone;
    Lock lock{mutex_};
    if (patience == Patience::block && when_full_ == WhenFull::block) await_room(lock);
    const bool is_full = lineup_.is_full();
    if (is_closed_ || (is_full && patience == Patience::give_up)) return false;
    lineup_.add(offer.take(offer.item));
    if (is_full) lineup_.drop_oldest_waiting(gone);
    publish(std::move(lock));
    return true;
}

std::optional<Parcel> Flow::pop(Patience patience) {
    Lineup::Entries gone;
    Lock lock{mutex_};
    has_many_poppers_ |= popper_ != std::thread::id{} && popper_ != std::this_thread::get_id();
    popper_ = std::this_thread::get_id();
    if (patience == Patience::block) {
        block_until(lock, [&] { return lineup_.has_output() || (is_closed_ && lineup_.is_empty()); });
    }
    if (!lineup_.has_output()) return std::nullopt;
    lineup_.take_output(gone);
    next_growth_.reset();
    if (lineup_.is_empty()) lineup_.set_extra_room(growths_ = 0);
    publish(std::move(lock));
    return std::move(gone.front().parcel);
}

void Flow::close() {
    Lock lock{mutex_};
    is_closed_ = true;
    publish(std::move(lock));
}

void Flow::cancel() {
    Lineup::Entries gone;
    Lock lock{mutex_};
    is_closed_ = true;
    lineup_.cancel(gone);
    publish(std::move(lock));
}

void Flow::wait() {
    if (const std::exception_ptr error = drain()) std::rethrow_exception(error);
}

/// Waits for the items so far, and returns what the sink threw if nobody has had that yet.
std::exception_ptr Flow::drain() {
    Lock lock{mutex_};
    const Index pushed = lineup_.counts().pushed;
    for (std::optional<Clock::time_point> deadline; lineup_.holds_any_before(pushed); lock.lock()) {
        deadline = lacks_popper() ? std::optional{deadline.value_or(Clock::now() + patience_of_wait)} : std::nullopt;
        if (deadline && Clock::now() >= *deadline)
            throw Error("this wait would never end: the pipeline has no sink, and no other thread pops its outcomes");
        help_or_sleep(lock, deadline);
    }
    return std::exchange(sink_error_, nullptr);
}

PipelineCounts Flow::counts() const {
    const Lock lock{mutex_};
    return lineup_.counts();
}

void Flow::shut_down() {
    has_sink_ ? close() : cancel();
    try {
        const std::exception_ptr error = drain();
        // The last steps may still be destroying their items.
        tasks_.wait();
        stages_.clear();
        // A failed task that nobody waits for is the way to the runtime's handler.
        if (error) tasks_.submit([error] { std::rethrow_exception(error); }, named("pipeline sink"));
    } catch (const Error&) {
        // The wait could never end. The items go once their work has, without meeting another stage.
        cancel();
    }
}

/// Ends a change: unlocks, wakes the sleepers, and sees to it that each step that could run has a task.
void Flow::publish(Lock lock) {
    const std::size_t steps = lineup_.runnable().count;
    const std::size_t new_tasks = steps > unstarted_tasks_ ? steps - unstarted_tasks_ : 0;
    unstarted_tasks_ += new_tasks;
    const std::shared_ptr<Signal> unchanged = std::exchange(unchanged_, nullptr);
    lock.unlock();

    for (std::size_t task = 0; task < new_tasks; ++task) {
        auto step = [owner = shared_from_this()]() mutable {
            // The last owner must let go inside the task, where the queue's destructor knows not to wait for it.
            const std::shared_ptr<Flow> flow = std::move(owner);
            Lock task_lock{flow->mutex_};
            --flow->unstarted_tasks_;
            flow->take_step(std::move(task_lock));
        };
        tasks_.submit(std::move(step), named(step_name));
    }
    if (unchanged) unchanged->store(0);
}

void Flow::take_step(Lock lock) {
    const auto [steps, entry] = lineup_.runnable();
    if (steps == 0) return;
    const bool calls_stage = lineup_.begin_step(*entry);
    calls_stage ? call_stage(*entry, lock) : settle(*entry, lock);

    Lineup::Entries gone;
    if (calls_stage && lineup_.is_sink(entry->next_stage) && entry->parcel.error) {
        sink_error_ = entry->parcel.error;
        is_closed_ = true;
        lineup_.cancel(gone);
    }
    lineup_.end_step(entry, calls_stage, gone);
    publish(std::move(lock));
}

/// Unlocks meanwhile.
void Flow::call_stage(Entry& entry, Lock& lock) {
    PipelineStage& stage = *stages_[entry.next_stage];
    std::optional<Queue>& queue = entry.unsettled_queue;
    if (stage.kind().dispatches && !spare_queues_.empty()) {
        queue = std::move(spare_queues_.back());
        spare_queues_.pop_back();
    }
    lock.unlock();

    try {
        if (stage.kind().dispatches && !queue) queue.emplace(runtime_, QueueOptions{.capacity = item_queue_capacity});
        stage.run({entry.parcel, queue ? &*queue : nullptr, entry.cut_run});
    } catch (...) {
        entry.parcel.error = std::current_exception();
        // Work that the stage has dispatched may be using the value.
        if (!queue) entry.parcel.value = {};
    }

    lock.lock();
    if (queue) watch_devices(entry, lock);
}

/// Holds the entry until the work on its queue has completed. Unlocks meanwhile.
void Flow::watch_devices(Entry& entry, Lock& lock) {
    entry.is_on_devices = true;
    lock.unlock();

    // Settling waits for this task, so it neither outlives the entry nor is the flow's last owner.
    auto note_completion = [flow = shared_from_this(), &entry] {
        Lock task_lock{flow->mutex_};
        entry.is_on_devices = false;
        flow->publish(std::move(task_lock));
    };
    // The barrier bit, unlike `after`, also starts a task behind work that has failed.
    Event done = entry.unsettled_queue->submit(std::move(note_completion), barrier_bit(), named(step_name));

    lock.lock();
    entry.devices_done = std::move(done);
}

/// Unlocks meanwhile.
void Flow::settle(Entry& entry, Lock& lock) {
    lock.unlock();

    std::optional<Queue> queue = std::exchange(entry.unsettled_queue, std::nullopt);
    try {
        queue->wait();
    } catch (...) {
        if (!entry.parcel.error) entry.parcel.error = std::current_exception();
        // It may hold more failures, which must not be blamed on the next item.
        queue.reset();
    }
    if (!entry.parcel.error) entry.cut_run.finish();
    entry.cut_run = {};
    if (entry.parcel.error) entry.parcel.value = {};

    lock.lock();
    if (queue) spare_queues_.push_back(std::move(*queue));
}

}  // namespace tandem::detail
