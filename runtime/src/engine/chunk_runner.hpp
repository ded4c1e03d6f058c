#pragma once

#include "engine/device_table.hpp"
#include "engine/ledger.hpp"
#include "engine/planner.hpp"
#include "engine/run.hpp"

#include <array>
#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <vector>

namespace tandem::detail {

/// Takes chunks from the plan to their device and back: makes their memory valid, launches them, and notices their end.
/// Under the engine's lock.
class ChunkRunner {
public:
    /// Hears what becomes of the chunks. It must not start any from within these calls.
    class Client {
    public:
        virtual ~Client() = default;
        /// All of the task is in one stream, and work may be chained behind `fence`.
        virtual void issued(Task& task, Fence fence) = 0;
        /// The task has a chunk fewer running.
        virtual void chunk_ended(Task& task) = 0;
        virtual SharedFailure make_failure(const std::string& origin, std::exception_ptr cause) = 0;
    };

    ChunkRunner(DeviceTable& devices, Memory& memory, Planner& planner, Ledger& ledger, Client& client, bool checked)
        : devices_(devices), memory_(memory), planner_(planner), ledger_(ledger), client_(client), checked_(checked) {}

    void add_device(const Accelerator& device);

    /// `slot` is the device's in the task's split, if the task is a kernel.
    void start(Task& task, DeviceId device, std::size_t slot, Range positions);

    /// Stores the totals of a task whose chunks have all ended. It counts as one more chunk.
    void deliver(Task& task);

    /// The one for these arguments, or null if the device has none. Throws Error.
    ResidentStream* resident_stream(DeviceId device, const ResidentCode& code, int units);

    void ended_on_cpu(Run& run);

    /// Ends a turn: no launch stays held back.
    void flush();

    /// Asks the accelerators what they have completed. False if they had nothing new.
    bool poll();

    /// Waits for what the GPUs are doing, brings their data to the host, and gives them up as lost. Throws Error.
    void leave_gpus();

    /// Whether an accelerator has operations in flight, or a chunk waits for one, so that `poll` is needed.
    bool needs_polling() const;

private:
    /// The chunks of one accelerator.
    struct Lane {
        /// By stream, oldest first.
        std::vector<std::deque<Run*>> in_flight;
        std::size_t in_flight_count = 0;
        /// Chunks that wait until fewer are in flight.
        std::deque<Run*> backlog;
        std::size_t last_stream = 0;
        std::map<std::pair<const ResidentCode*, int>, ResidentStream*> resident_streams;
        bool lost = false;
    };

    Run& take_run(Task& task, DeviceId device);
    void try_issue(Run& run);
    void retry_parked();
    bool is_checked(const Run& run) const;
    bool grant_turn(Run& run);
    bool issue_on_host(Run& run);
    bool issue_on_accelerator(Run& run);
    bool suits_resident_stream(Run& run);
    void launch(Run& run, Stream& stream);
    void send_results_ahead(Run& run, Stream& stream);
    std::size_t choose_stream(const Run& run);

    bool poll(Accelerator& device);
    void lose(Accelerator& device, const SharedFailure& failure);
    void complete(Run& run);
    void fail(Run& run, const std::exception_ptr& cause);
    void end(Run& run);

    Lane& lane_of(DeviceId device) { return *lanes_[device]; }

    DeviceTable& devices_;
    Memory& memory_;
    Planner& planner_;
    Ledger& ledger_;
    Client& client_;
    bool checked_;
    bool needs_flush_ = false;
    std::size_t runs_on_cpu_ = 0;
    /// By device number.
    std::array<std::unique_ptr<Lane>, DeviceSet::capacity> lanes_;
    /// Chunks that wait for data to reach the host, or for another chunk to end.
    std::vector<Run*> parked_;
    std::vector<Run*> retried_;
    std::deque<Run> runs_;
    std::vector<Run*> free_runs_;
};

}  // namespace tandem::detail
