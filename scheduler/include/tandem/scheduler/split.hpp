#pragma once

#include <tandem/queues/range.hpp>
#include <tandem/scheduler/operation.hpp>
#include <tandem/scheduler/policy.hpp>

#include <optional>
#include <span>
#include <vector>

namespace tandem::detail {

/// The chunk that the CPU is running. Its threads work upward through it, so its top can still be given to another.
class RunningChunk {
public:
    virtual ~RunningChunk() = default;
    /// The slices that no thread has claimed yet.
    virtual Range unclaimed() const = 0;
    /// Ends the chunk at `slice`, or at the first granule above it that is unclaimed. Returns the new end.
    virtual Index cut_at(Index slice) = 0;
};

/// Hands out the slices of one dispatch to its devices, chunk by chunk. Times are seconds on any one clock.
///
/// Each device starts with a *home*: a run of slices as long as its share. The CPU takes all of its own at once, since
/// it can give slices back. An accelerator cannot, so it takes half of what it is expected to manage, from the top
/// down, and asks again shortly before it runs dry. Whoever has no home left takes from the device that would end last.
class Split {
public:
    struct Work {
        Index slices;
        /// Chunks start at multiples of this many slices.
        Index granule;
        /// Though devices cannot run it together, one that starts late may take over from the CPU.
        bool can_hand_over = false;
        /// A device may start while it runs.
        bool expects_devices = false;
    };

    struct Terms {
        Work work;
        /// Whether devices can share it, and whether one device can take it in several chunks.
        bool is_divisible;
        bool can_be_cut;
        bool rebalances;
    };

    /// What one device did.
    struct Result {
        double share;
        /// What computing all slices would have taken at the speed that it showed. Nothing if no chunk was timed.
        std::optional<double> compute_seconds;
    };

    /// Lays a dispatch out, with a weight for each candidate; an object can be used for one after another. With
    /// `operations`, one for each too, the candidates' times must include their pauses.
    void begin(const Terms& terms, std::span<const Candidate> candidates, std::span<const double> weights, double now,
               std::span<const Operation> operations = {});
    /// The same for one that goes to `candidate` in one piece.
    void begin_whole(Index slices, const Candidate& candidate);
    /// Adds a device, which may take work from the others.
    void admit(const Candidate& candidate);
    /// Before any chunk is given: leaves it as it was planned.
    void settle() { rebalances_ = needs_reviews_ = false; }
    /// Before any chunk is given: has all of a sole slot's data pass through, in chunks of up to `share`.
    void pass_all(double share);

    /// A *slot* is a position among the candidates.
    std::size_t slots() const { return parts_.size(); }
    const Candidate& candidate(std::size_t slot) const { return parts_[slot].candidate; }
    const Operation& operation(std::size_t slot) const { return parts_[slot].operation; }
    double planned_share(std::size_t slot) const { return share_of(parts_[slot].planned); }
    /// The slot that the plan gives everything to, if there is one.
    std::optional<std::size_t> sole_slot() const { return sole_slot_; }
    bool can_hand_over() const { return work_.can_hand_over; }
    DeviceSet planned_devices() const;
    double planned_seconds() const { return planned_seconds_; }
    double start_time() const { return start_time_; }

    /// The next chunk for `slot`, or an empty range if it should get none for now. `cpu` is null unless the CPU runs
    /// one.
    Range next(std::size_t slot, double now, RunningChunk* cpu);

    /// Whether the data of the chunk that `slot` was given last only passes through its memory.
    bool passes(std::size_t slot) const { return parts_[slot].given > parts_[slot].fitting; }
    /// The slices whose data a slot is to keep, if that is known at the start.
    Range kept_slices(std::size_t slot) const;
    /// `seconds` is the time that the chunk computed, if it was timed.
    void finished(std::size_t slot, Index slices, std::optional<double> seconds, double now);

    /// Whether no home has slices left. Those of the CPU's chunk may still move.
    bool all_given() const;
    /// Whether `next` can change its answer with time alone, so that it should be asked now and then.
    bool needs_reviews() const { return needs_reviews_; }
    double next_review(double now) const;

    Result result(std::size_t slot) const;

private:
    /// Its counts are in granules.
    struct Part {
        Candidate candidate;
        Operation operation = {};
        Index planned = 0;
        Range home = {};
        /// The most in one chunk.
        Index largest = 0;
        /// The first so many that it is given stay in its memory.
        Index fitting = 0;
        /// It came after the plan.
        bool is_new = false;

        Index given = 0;
        Index done = 0;
        int chunks_in_flight = 0;
        /// When the CPU's chunk started, and the slices in it.
        double chunk_start = 0;
        Range chunk = {};
        /// When an accelerator should have finished what it was given.
        double busy_until = 0;

        /// What its pace was charged for the chunks in flight.
        double charged_seconds = 0;

        /// Of the timed chunks, with their pauses, and with each counted as at least a saturating one.
        double timed_granules = 0;
        double timed_seconds = 0;
        /// For all slices, at the speed of its latest chunk.
        double latest_compute_seconds = 0;

        bool is_cpu() const { return candidate.device == cpu_device; }
        bool is_guess() const { return candidate.measurements == 0 && timed_granules == 0; }
        bool takes_part() const { return planned > 0 || given > 0; }
    };

    /// A device's place in the race, as of one moment.
    struct Standing {
        double ready_time;
        double seconds_each;
        /// What could still be taken from it.
        Index open;

        double end_time() const { return ready_time + static_cast<double>(open) * seconds_each; }
    };

    double share_of(Index granules) const { return static_cast<double>(granules) / static_cast<double>(granules_); }
    Index granules_in(double share) const;

    void lay_out_homes(std::span<const double> weights, bool is_divisible);
    void size_chunks(Part& part) const;
    void leave_the_rest_to_the_cpu();

    double shown_seconds(const Part& part, double now, const RunningChunk* cpu) const;
    double compute_seconds(const Part& part, double now, const RunningChunk* cpu) const;
    double seconds_for(const Part& part, Index granules, double compute_seconds, bool stolen) const;
    void take_standings(const Part& asker, double now, const RunningChunk* cpu);
    Index fair_chunk(const Part& part) const;
    Index own_chunk(Part& part, double now, const RunningChunk* cpu);
    Index paced_chunk(const Part& part, double compute_seconds) const;
    void charge_pace(Part& part, Index granules, double compute_seconds, double now) const;
    Index most_at_once(const Part& part) const;
    Range steal(Part& thief, double now, RunningChunk* cpu);

    Work work_{};
    Index granules_ = 0;
    bool is_divisible_ = true;
    bool can_be_cut_ = true;
    bool rebalances_ = false;
    /// The data is on the devices from the dispatch before, so that moving slices means moving it.
    bool in_place_ = false;
    bool needs_reviews_ = false;
    std::optional<std::size_t> sole_slot_;
    double start_time_ = 0;
    double planned_seconds_ = 0;
    std::vector<Part> parts_;
    std::vector<Standing> standings_;
};

}  // namespace tandem::detail
