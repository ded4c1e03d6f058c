#pragma once

#include <tandem/devices/device_info.hpp>

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace tandem {

/// A device that could run a dispatch, and what it is expected to cost there.
struct Candidate {
    DeviceId device = cpu_device;
    DeviceKind kind = DeviceKind::cpu;
    /// The price of using the device at all.
    double overhead_seconds = 0;
    /// To bring it all the data of the whole dispatch that it lacks.
    double transfer_seconds = 0;
    /// To run the whole dispatch. Nothing until the kernel has run there at a like size.
    std::optional<double> compute_seconds = {};
};

/// All that a policy knows of one dispatch.
struct Situation {
    /// At least two, in the order of their numbers.
    std::span<const Candidate> candidates;
    /// False if the dispatch must run on one device, which is then the one with the largest share.
    bool divisible = true;
};

/// Decides how dispatches are shared between devices. It is called while the runtime is locked, so it must be quick,
/// and must not call into Tandem. If it throws, the dispatch fails.
class Policy {
public:
    virtual ~Policy() = default;

    /// Sets a weight for each candidate. They start at 0; at least one must end above it, and none below.
    virtual void share(const Situation& situation, std::span<double> weights) const = 0;

    /// Whether a device that has finished its share takes over work that the others have not started.
    virtual bool rebalances() const = 0;
};

/// Shares by what it has measured, leaves out a device that would not pay, and rebalances.
std::shared_ptr<const Policy> adaptive();

/// Shares by `weights[device number]`, with 0 for the devices beyond them. If all candidates of a dispatch have weight
/// 0, they share equally. Throws UsageError for a weight that is negative or not finite.
std::shared_ptr<const Policy> fixed_ratio(std::vector<double> weights);

}  // namespace tandem
