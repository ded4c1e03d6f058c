#pragma once

#include <tandem/runtime/pipeline_core.hpp>
#include <tandem/runtime/queue.hpp>
#include <tandem/runtime/runtime.hpp>

#include "pipeline/lineup.hpp"

#include <memory>
#include <mutex>
#include <optional>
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

    const Engine& engine() const { return *runtime_.engine(); }

    /// The owner's last call. Tasks that are still out keep the flow alive.
    void shut_down();

private:
    using Lock = std::unique_lock<std::mutex>;
    using Entry = Lineup::Entry;

    template <class Condition>
    void block_until(Lock& lock, Condition is_met);
    void help_or_sleep(Lock& lock);
    std::exception_ptr drain();

    void publish(Lock lock);
    void take_step(Lock lock);
    void call_stage(Entry& entry, Lock& lock);
    void settle(Entry& entry, Lock& lock);
    void watch_devices(Entry& entry, Lock& lock);

    Runtime runtime_;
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

    std::vector<std::unique_ptr<PipelineStage>> stages_;
    Queue tasks_;
};

}  // namespace tandem::detail
