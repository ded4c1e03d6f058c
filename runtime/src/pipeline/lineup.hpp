#pragma once

#include <tandem/runtime/pipeline_core.hpp>
#include <tandem/runtime/queue.hpp>

#include <cstddef>
#include <list>
#include <optional>
#include <thread>
#include <vector>

namespace tandem::detail {

/// The items inside a pipeline, oldest first, and the rules for which of them may take a step. It runs nothing.
///
/// A *step* is either a call of the item's next stage or, after one that dispatches, *settling*: finding out how the
/// work on its queue went. Members that remove items move them to `gone`, so that the caller can destroy them, which
/// runs the user's code, outside its lock.
class Lineup {
public:
    struct Entry {
        /// While a step runs, its thread alone may touch these three, but for the parcel's index, which never changes.
        Parcel parcel;
        std::optional<Queue> unsettled_queue = {};
        CutRun cut_run = {};

        std::size_t next_stage = 0;
        /// The thread that is running a step of it, if any.
        std::thread::id runner = {};
        /// Whether work on the queue has still to complete, and the event of that.
        bool is_on_devices = false;
        Event devices_done = {};
    };
    using Entries = std::list<Entry>;

    /// Throws UsageError for options that are out of range.
    explicit Lineup(const PipelinePlan& plan);

    const PipelineCounts& counts() const { return counts_; }
    bool is_empty() const { return entries_.empty(); }
    bool is_full() const { return entries_.size() >= max_in_flight_ + max_waiting_ + extra_room_; }
    /// Lets so many more items wait than the options do.
    void set_extra_room(std::size_t items) { extra_room_ = items; }
    bool holds_any_before(Index index) const { return !is_empty() && entries_.front().parcel.index < index; }
    bool is_being_run_by(std::thread::id thread) const;
    bool is_sink(std::size_t stage) const { return stage == exit_stage_; }

    /// The entries that may take a step now, and the oldest of them.
    struct Runnable {
        std::size_t count = 0;
        Entries::iterator oldest;
    };
    Runnable runnable();

    /// The work on devices that holds up the oldest item, if that is what does.
    std::optional<Event> work_of_oldest() const;

    /// Whether the oldest item has been through all stages and is there to be popped.
    bool has_output() const;
    void take_output(Entries& gone);

    void add(AnyValue value);
    /// The lineup must be full.
    void drop_oldest_waiting(Entries& gone);
    /// Drops all items: each as soon as neither a step nor a device is working on it.
    void cancel(Entries& gone);

    /// On the calling thread. True if the step is a call of a stage.
    bool begin_step(Entry& entry);
    void end_step(Entries::iterator entry, bool called_stage, Entries& gone);

private:
    struct Stage {
        bool is_serial;
        /// How many more may begin, and how many items `runnable` has found for them.
        Index free_calls;
        Index promised_calls = 0;
    };

    void remove(Entries::iterator entry, Index& count, Entries& gone);

    std::vector<Stage> stages_;
    /// Where an item's outcome is fixed: the sink, or one past the last stage.
    std::size_t exit_stage_;
    /// The first so many entries are in flight, and the others wait.
    std::size_t max_in_flight_;
    std::size_t max_waiting_;
    std::size_t extra_room_ = 0;
    Entries entries_;
    PipelineCounts counts_;
    bool is_cancelled_ = false;
};

}  // namespace tandem::detail
