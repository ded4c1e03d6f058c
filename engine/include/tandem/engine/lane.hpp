#pragma once

#include <tandem/engine/services.hpp>

#include <array>
#include <map>
#include <mutex>

namespace tandem::detail {

/// All work for one accelerator goes through its lane: that moves the data of the runs that it is sent, launches them,
/// and sends each back to its owner when it has ended. A slow call, such as pinning or a native body, holds up no other
/// device. Any thread.
class Lane final : public Actor {
public:
    Lane(Accelerator& device, Services& services);

    Accelerator& device() const { return device_; }

    /// Starts to copy the finished inputs of a kernel that has to wait. It does not block, and may do nothing.
    void prefetch(Task& task) noexcept;

    /// Asks the device what it has completed, unless another thread is at the lane.
    void poll() noexcept;
    bool needs_polling() const {
        return has_runs_.load() || device_.is_busy() || (device_.fault() != nullptr && !is_lost_.load());
    }

    /// Returns `function(const Site&)`, or false if another thread is at the lane. Leaves work on the caller's agenda.
    bool try_exclusively(const std::function<bool(const Site&)>& function);
    /// From within such a function: gives the device up as lost. That is no news unless somebody meets it.
    void give_up(const std::string& cause);

    /// The one for these arguments, or null if the device has none. Throws Error.
    ResidentStream* resident_stream(const ResidentCode& code, int units);

private:
    struct Prefetch : Message, boost::intrusive::slist_base_hook<> {
        explicit Prefetch(Task& of) : Message(Kind::prefetch), task(of) {}

        Task& task;
    };

    // lane.cpp
    void perform() noexcept override;
    void serve_next_prefetch() noexcept;
    bool has_room(bool is_urgent) const;
    bool is_retry_due() const;
    bool has_uploaded_run() const;
    void retry();
    void try_issue(Run& run) noexcept;
    void end(Run& run) noexcept;
    void poll_device() noexcept;
    void lose(const SharedFailure& failure) noexcept;
    bool announce_runs();
    bool try_rest() noexcept;

    // launching.cpp
    bool issue(Run& run);
    bool awaits_uploads(Run& run);
    bool has_room_to_fetch_ahead() const;
    bool acquire_for_resident_stream(Run& run);
    std::size_t choose_stream(const Run& run);
    Stream& stream_for_copies(const Run& run, Stream& chosen, std::size_t usual) const;
    bool acquire(Run& run, const Site& site);
    void launch(Run& run, const Site& site);
    void launch_later_runs(Run& run, Stream& chosen);
    void send_results_ahead(Run& run, Stream& chosen);
    void fetch_ahead(Task& task) noexcept;
    Stream& stream(std::size_t index) const { return *device_.streams()[index]; }
    std::size_t index_of(const Stream& wanted) const;

    Accelerator& device_;
    Services& services_;
    /// Sequentially consistent: they announce work to the poller on its way to sleep.
    std::atomic<bool> has_runs_{false};
    std::atomic<bool> is_lost_{false};

    // The owner's.
    /// By stream, oldest first, as far as streams have been used.
    std::array<RunList, Accelerator::max_streams> in_flight_;
    std::size_t used_streams_ = 0;
    std::size_t in_flight_count_ = 0;
    /// Runs that wait for data or for room in memory, and runs that wait until fewer are in flight or parked.
    RunList parked_;
    RunList backlog_;
    boost::intrusive::slist<Prefetch, boost::intrusive::cache_last<true>> prefetches_;
    /// Runs whose inputs are on their way, by the fence of their last upload.
    std::multimap<Ticket, std::pair<Stream*, Run*>> uploading_;
    Retry retry_;
    Ticket completed_ = 0;
    std::size_t last_stream_ = 0;
    bool needs_flush_ = false;

    /// Under the device's lock.
    std::map<std::pair<const ResidentCode*, int>, ResidentStream*> resident_streams_;
};

}  // namespace tandem::detail
