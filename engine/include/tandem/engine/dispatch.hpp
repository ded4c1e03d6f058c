#pragma once

#include <tandem/engine/cpu_run.hpp>
#include <tandem/engine/lane.hpp>

#include <boost/intrusive/list.hpp>

#include <forward_list>

namespace tandem::detail {

class Dispatches;

/// By device number.
using Lanes = std::array<std::optional<Lane>, DeviceSet::capacity>;

/// Carries one kernel from its plan to its end: hands its chunks to the devices, and takes in what they report. It is
/// reused for one kernel after another.
///
/// A kernel starts once its predecessors have finished. It may start sooner, *chained*, if they are all in the streams
/// of one accelerator and its own plan is for that device alone; it is then *released* when they have finished.
class Dispatch final : public Actor, public Work, public boost::intrusive::list_base_hook<> {
public:
    Dispatch(Services& services, Lanes& lanes, Dispatches& pool);

    /// For an idle one, whose owner the caller is. The second is for one that is open, and returns false if it stays
    /// idle.
    void start(Task& kernel) noexcept;
    bool try_chain(DeviceId device) noexcept;

    void release() { post(release_); }
    void lead_on_cpu() { cpu_run_.lead(); }

private:
    friend class Dispatches;

    enum class Phase : std::uint8_t { planning, running, ending, concluding, over };

    /// It is this one's to work on until it is dismissed.
    struct Follower {
        Dispatch* dispatch;
        Index skew;
    };

    // dispatch.cpp
    void perform() noexcept override;
    bool plans_for(DeviceId device) noexcept;
    void begin();
    void begin_chained() noexcept;
    bool step();
    void follow_plan();
    void review();
    void hand_out_chunks();
    void count_unlaunched(int change);
    Run* open_run(std::size_t slot, Range positions);
    void send_held_runs();
    void take_back(Run& run) noexcept;
    void close_run(Run& run) noexcept;
    void end_round();
    bool conclude();
    void finish() noexcept;

    // following.cpp
    void gather_followers();
    bool try_follow(Task& kernel, DeviceId device, double most_seconds) noexcept;
    void open_later_runs(Run& run);
    void close_later_runs(Run& run) noexcept;
    void dismiss_followers() noexcept;

    Services& services_;
    Lanes& lanes_;
    Dispatches& pool_;

    Phase phase_ = Phase::over;
    bool is_chained_ = false;
    bool is_released_ = false;
    /// Whether it counts among its buffers' queued kernels.
    bool is_queued_ = false;
    /// Whether `unlaunched` has its extra one.
    bool may_give_more_ = false;
    /// The totals of its reductions are on the host, and not yet in their buffers.
    bool owes_totals_ = false;
    DeviceSet checked_on_;
    std::vector<RanChunk> chunks_;
    std::vector<Follower> followers_;
    Progress progress_;

    CpuRun cpu_run_{services_};
    std::forward_list<Run> accelerator_runs_;
    RunList spare_runs_;
    /// The runs that wait for their data or their turn, and the number of those that devices have.
    RunList held_runs_;
    int runs_out_ = 0;

    Message release_{Message::Kind::release};
    Message reminder_{Message::Kind::reminder};
    /// What the last step asks for, and whether a reminder has been asked for and has not come.
    std::optional<Retry> wanted_retry_;
    bool awaits_reminder_ = false;
    /// Under the pool's lock.
    Retry retry_;
};

/// The dispatches of one engine: the idle ones, and those that want to be reminded. Any thread.
class Dispatches {
public:
    Dispatches(Services& services, Lanes& lanes) : services_(services), lanes_(lanes) {}
    ~Dispatches() { idle_.clear_and_dispose(std::default_delete<Dispatch>{}); }
    Dispatches(const Dispatches&) = delete;
    Dispatches& operator=(const Dispatches&) = delete;

    /// As Executor's.
    void start(Task& task) noexcept;
    void offer_for_chaining(Task& task) noexcept;
    void poll() noexcept;
    bool needs_polling() const { return has_reminders_.load(); }

private:
    friend class Dispatch;

    Dispatch& take();
    void give_back(Dispatch& dispatch) noexcept;
    void remind(Dispatch& dispatch, Retry retry);
    /// False if the reminder is on its way.
    bool call_off_reminder(Dispatch& dispatch);

    Services& services_;
    Lanes& lanes_;
    /// Sequentially consistent: it announces work to the poller on its way to sleep.
    alignas(64) std::atomic<bool> has_reminders_{false};
    alignas(64) SpinLock lock_;
    boost::intrusive::list<Dispatch> idle_;
    boost::intrusive::list<Dispatch> to_remind_;
};

}  // namespace tandem::detail
