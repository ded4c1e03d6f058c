#pragma once

#include <tandem/lab/platform.hpp>
#include <tandem/runtime/workload.hpp>
#include <tandem/scheduler/objective.hpp>
#include <tandem/scheduler/policy.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tandem::lab {

/// Nine in ten simulated times were within this part of the time that was measured, in `simulator_bench`.
inline constexpr double simulator_error = 0.38;

/// A GPU that does not cache the host's memory fetches it anew for each read, which no footprint shows. This gives
/// the kernels of a recording their times from `again`, a recording of the same steps on zero-copy memory.
void add_zero_copy_times(Workload& recording, const Workload& again);

/// What can bound a kernel.
enum class Bound { link, memory, arithmetic, overhead, too_little_work };

/// "link", "memory", "arithmetic", "overhead" or "too little work".
const char* to_string(Bound bound);

/// The first five mean what they do for a Runtime. The CPU is device 0, and the platform's GPUs follow.
struct SimulatorOptions {
    DeviceSet devices = DeviceSet::all();
    std::shared_ptr<const Policy> policy = {};
    Objective objective = {};
    bool may_set_clocks = false;
    bool prefetch = true;
    /// In place of `automatic` and `mirrored`.
    std::optional<Placement> placement = {};

    /// What if this bound were gone, for the kernels of that name, or with none for all?
    struct Relief {
        std::string kernel;
        Bound bound;
    };
    std::optional<Relief> relief = {};

    /// As in a new process, the GPUs have yet to start: when the work calls for them, or at once if the CPU is not
    /// among the devices. Pages then have yet to be pinned too, as wrapped ones always do.
    bool starts_gpus = false;
    /// What if the CPU read ahead of each GPU that `shares_cache`, as in Yang and others (2012)?
    bool reads_ahead = false;
};

/// The virtual time and the energy that one workload took.
struct SimulatedRun {
    /// What one device did.
    struct Device {
        /// Of the work of all kernels, from 0 to 1.
        double share = 0;
        double computing_seconds = 0;
        /// Idle or not.
        double joules = 0;
    };

    double seconds = 0;
    std::vector<Device> devices = {};

    double joules() const;
};

/// Plays workloads on a platform in virtual time. The decisions are made by the very scheduler that a Runtime has;
/// only the hardware is a model. What it has learnt, and where the buffers lie, carries over from run to run.
class Simulator {
public:
    /// Throws Error for a platform that `Platform::parse` would refuse, and UsageError for a malformed objective.
    explicit Simulator(const Platform& platform, SimulatorOptions options = {});
    ~Simulator();
    Simulator(Simulator&&) noexcept;
    Simulator& operator=(Simulator&&) noexcept;

    /// A buffer or kernel is the same as that of the run before if it has the same position. Throws Error for a
    /// workload that is not valid. With `size`, its buffers, grids and work are so many times as large.
    SimulatedRun run(const Workload& workload, double size = 1);

    /// Holds a device's clock down to this part of its highest, as heat would. The scheduler's sensors see that.
    void throttle(DeviceId device, double clock);
    /// Lets kernels use only so many of the CPU's cores, without the scheduler's knowing.
    void limit_cores(int cores);

private:
    class Player;
    std::unique_ptr<Player> player_;
};

}  // namespace tandem::lab
