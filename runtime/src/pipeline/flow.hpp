#pragma once

#include <tandem/runtime/pipeline_core.hpp>
#include <tandem/runtime/queue.hpp>
#include <tandem/runtime/runtime.hpp>

#include "pipeline/lineup.hpp"

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace tandem::detail {

/// Moves a pipeline's items along with host tasks, on the runtime's public interface alone.
///
/// There is a task for each step that could run, but it is bound to none: it takes the oldest item's when it starts.
/// The runtime starts tasks in the order of their submission, which would put an item's last stage behind the first
/// stages of all younger ones.
///
/// The lock is never held while a stage runs, an item is destroyed, or a task is submitted or waited for.
class Flow : public std::enable_shared_from_this<Flow> {
public:
    explicit Flow(PipelinePlan plan);

    bool push(Offer offer, Patience patience);
    std::optional<Parcel> pop(Patience patience);
    void close();
    void cancel();
    void wait();
    PipelineCounts counts() const;

    const Engine& engine() const { return engine_; }

    /// The owner's last call. Tasks that are still out keep the flow alive.
    void shut_down();

private:
    using Lock = std::unique_lock<std::mutex>;
    using Entry = Lineup::Entry;

    using Clock = std::chrono::steady_clock;

    template <class Condition>
    void block_until(Lock& lock, Condition is_met);
    void help_or_sleep(Lock& lock, std::optional<Clock::time_point> deadline = {});
    bool lacks_popper() const;
    void await_room(Lock& lock);
    std::exception_ptr drain();

    void publish(Lock lock);
    void take_step(Lock lock);
    void call_stage(Entry& entry, Lock& lock);
    void settle(Entry& entry, Lock& lock);
    void watch_devices(Entry& entry, Lock& lock);

    Runtime runtime_;
    const Engine& engine_ = *runtime_.engine();
    const WhenFull when_full_;
    const bool has_sink_;

    /// Guards this group of members.
    mutable std::mutex mutex_;
    Lineup lineup_;
    bool is_closed_ = false;
    std::exception_ptr sink_error_;
    std::size_t unstarted_tasks_ = 0;
    /// Drops to 0 at the next change. Null while no thread sleeps.
    std::shared_ptr<Signal> unchanged_;
    std::vector<Queue> spare_queues_;
    /// The thread that popped last, and whether several have.
    std::thread::id popper_;
    bool has_many_poppers_ = false;
    /// How often the pushers have been given more room for want of a pop, and when they are next.
    int growths_ = 0;
    std::optional<Clock::time_point> next_growth_;

    std::vector<std::unique_ptr<PipelineStage>> stages_;
    Queue tasks_;
};

}  // namespace tandem::detail
