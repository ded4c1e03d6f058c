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

    /// What if this bound were gone, for the kernels of that name?
    struct Relief {
        std::string kernel;
        Bound bound;
    };
    std::optional<Relief> relief = {};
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
    /// workload that is not valid.
    SimulatedRun run(const Workload& workload);

    /// Holds a device's clock down to this part of its highest, as heat would. The scheduler's sensors see that.
    void throttle(DeviceId device, double clock);
    /// Lets kernels use only so many of the CPU's cores, without the scheduler's knowing.
    void limit_cores(int cores);

private:
    class Player;
    std::unique_ptr<Player> player_;
};

}  // namespace tandem::lab
