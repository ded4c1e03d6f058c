#pragma once

#include <tandem/devices/device_info.hpp>

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace tandem {

/// A device that could run a dispatch, and what that is expected to cost. A *share* is a part of the dispatch from 0
/// to 1. The time of a transfer is divided by the number of dispatches that are expected to gain from it.
struct Candidate {
    DeviceId device = cpu_device;
    DeviceKind kind = DeviceKind::cpu;

    /// Until the work that it already has is done.
    double wait_seconds = 0;
    /// The price of taking any share: latency, and the data that every chunk needs.
    double overhead_seconds = 0;
    /// The part of `overhead_seconds` that is for fetching.
    double fixed_fetch_seconds = 0;

    /// To fetch, for all slices, the data of which it holds nothing.
    double stream_seconds = 0;
    /// The same for the data of which it holds a part, and the share that this part serves.
    double fetch_seconds = 0;
    double resident_share = 0;
    /// To bring the results of all slices back to the host.
    double return_seconds = 0;
    /// By how much the fetches were divided.
    double reuse = 1;
    /// Its share in the dispatch that wrote this one's input, if that data has stayed on the devices.
    double previous_share = 0;

    /// To compute all slices beside other devices, and alone. Nothing until measured.
    std::optional<double> shared_seconds = {};
    std::optional<double> alone_seconds = {};
    int measurements = 0;
    /// Until then, what the hardware's rates, the footprints and the other devices suggest.
    double guessed_seconds = 0;
    /// A smaller share leaves part of the device idle, and takes no less time.
    double saturating_share = 0;
    /// The most that it takes at once.
    double largest_chunk_share = 1;
    /// The operations a second that this dispatch could get from it.
    double speed = 1;
    /// The share whose data can stay in its memory. Any more *passes* through it, in chunks of up to `passing_share`,
    /// and is fetched and returned every time. The two times are for all slices.
    double fitting_share = 1;
    double passing_share = 1;
    double passing_fetch_seconds = 0;
    double passing_return_seconds = 0;
    /// If it takes all slices: the queued kernels, this one among them, that the data goes through on one pass.
    int kernels_per_pass = 1;

    /// The time in which it would finish `share`, if computing all slices takes `compute_seconds`.
    double seconds_for(double share, double compute_seconds) const;

    /// The time to fetch what it lacks for `share`, if all of that can stay in its memory.
    double fetch_seconds_for(double share) const;

    /// Into how many chunks `share` is best cut, so that copies overlap with kernels.
    int chunks_for(double share, double compute_seconds) const;
};

/// All that a policy knows of one dispatch.
struct Situation {
    /// In the order of their numbers.
    std::span<const Candidate> candidates;
    /// False if the dispatch must run on one device, which is then the one with the largest weight.
    bool divisible = true;
    /// What a split costs whatever the shares: the data that devices exchange between such dispatches.
    double exchange_seconds = 0;
    /// How much longer splits of this dispatch have taken than a perfect one would.
    double split_factor = 1;
    /// The part of every wait that is for the dispatch's own predecessors, and so the same whatever is chosen.
    double common_wait_seconds = 0;
};

/// Decides how dispatches are shared between devices. It is asked only if there are two or more candidates. Threads
/// may ask at once. It must be quick, and cannot wait. If it throws when a dispatch is due to start, that one fails.
class Policy {
public:
    virtual ~Policy() = default;

    /// Sets a weight for each candidate. They start at 0; at least one must end above it, and none below.
    /// Returns the reason for `Runtime::stats`, as a string literal.
    virtual const char* share(const Situation& situation, std::span<double> weights) const = 0;

    /// Whether work that has not started moves to a device that would finish it sooner, even one of weight 0.
    virtual bool rebalances() const = 0;
};

/// Takes whichever it expects to end first, a split or a single device, and rebalances. At most 1% of a program's time
/// goes to trying a choice that it expects to lose, and only one that might win.
std::shared_ptr<const Policy> adaptive();

/// Shares by `weights[device number]`, with 0 for the devices beyond them. If all candidates of a dispatch have weight
/// 0, they share equally. Throws UsageError for a weight that is negative or not finite.
std::shared_ptr<const Policy> fixed_ratio(std::vector<double> weights);

/// Gives all work to `device`. A dispatch that cannot run there goes to its first candidate.
std::shared_ptr<const Policy> one_device(DeviceId device);

}  // namespace tandem
