#pragma once

#include <tandem/scheduler/scheduler.hpp>

#include "simulator/kernel_cost.hpp"
#include "simulator/whereabouts.hpp"

#include <list>

namespace tandem::lab {

/// What lasts from one simulated dispatch to the next.
struct World {
    World(const Platform& platform, SimulatorOptions given);

    /// Tells the scheduler of the clocks and, when a reading is due, of the energy.
    void read_sensors();

    SimulatorOptions options;
    Hardware hardware;
    detail::Scheduler scheduler;
    /// By their positions in the workload.
    std::deque<Whereabouts> buffers;
    /// Their addresses stand for the kernels.
    std::deque<char> kernels;
    int cores;
    double next_reading_time = 0;
};

/// One kernel step, from its plan to its end. It does for the simulated hardware what the runtime's engine does.
class Dispatch final : private detail::RunningChunk {
public:
    /// Plans it. `chained_on` is the GPU that had all of its predecessors, if it was submitted before they ended.
    Dispatch(World& world, const Workload& workload, const Workload::Step& step, std::optional<DeviceId> chained_on,
             bool has_followers);

    /// Starts to copy the given inputs of a step that has to wait, to where its kernel ran the last time.
    static void prefetch(World& world, const Workload::Step& step, const std::vector<Workload::Access>& inputs);

    /// Notes the chunks that have ended, and starts new ones. True once all is done.
    bool advance(SimulatedRun& totals);

    /// When it should be asked again, even if nothing has ended.
    double review_time() const;
    std::optional<DeviceId> sole_gpu() const;

private:
    struct Chunk {
        std::size_t slot;
        Range slices;
        std::shared_ptr<Activity> activity;
        /// It has ended for the split when this has.
        std::shared_ptr<const Activity> last;
    };

    Range unclaimed() const override;
    Index cut_at(Index slice) override;

    void plan(std::optional<DeviceId> chained_on, bool has_followers);
    Range footprint(std::size_t access, Range slices) const;
    DeviceId home(std::size_t access, DeviceId device) const {
        return homes_[access].contains(device) ? device : cpu_device;
    }
    void start_chunk(std::size_t slot, Range slices);
    void end_chunk(const Chunk& chunk, SimulatedRun& totals);
    void end();
    const Chunk* cpu_chunk() const;

    World& world_;
    const Workload::Step& step_;
    /// On the CPU, and on a GPU.
    KernelCost cpu_cost_;
    KernelCost gpu_cost_;
    std::optional<Bound> relief_;
    std::optional<DeviceId> chained_on_;
    /// By access: the devices that work on it in their own memory, and what the host is expected to read next.
    std::vector<DeviceSet> homes_;
    std::vector<Range> read_next_;
    DeviceSet sharing_memory_;
    detail::Plan plan_;
    detail::Split& split_ = plan_.split;
    std::list<Chunk> chunks_;
};

}  // namespace tandem::lab
