#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/queues/range.hpp>
#include <tandem/scheduler/hardware.hpp>
#include <tandem/scheduler/tuning.hpp>

#include <algorithm>
#include <utility>

namespace tandem::detail {

/// Predicts from a buffer's past how many kernels will gain from moving it. Programs repeat themselves, so it expects
/// the next stretch between two accesses of the host to be like the last; once it is longer, to go on twice as long
/// again.
class Reuse {
public:
    void host_wrote() { uses_.restart(); }

    void host_read(Range elements) {
        host_reads_ = writes_.so_far > 0 ? elements : host_reads_.hull(elements);
        writes_.restart();
    }

    /// `advantage_seconds` is how much sooner an accelerator would compute it than the CPU.
    void kernel_used(bool writes, double advantage_seconds) {
        // What fills a buffer says little of what follows.
        if (all_uses_++ > 0) pull_seconds_ = pull_with(advantage_seconds);
        ++uses_.so_far;
        if (writes) ++writes_.so_far;
    }

    /// For a kernel that writes it, and is no trial.
    void written_on(DeviceSet devices) {
        if (devices != devices_) {
            time_away_ = devices == earlier_devices_ ? stay_ : 0;
            earlier_devices_ = std::exchange(devices_, devices);
            stay_ = 0;
        }
        ++stay_;
    }

    /// The kernels, from the next one on, that will use a copy before it is overwritten elsewhere. `queued` are known
    /// to come.
    double uses_ahead(Index queued) const {
        const Index uses = std::max(uses_.ahead(), queued);
        // Data that has come back to its devices is expected to come back as soon again, until that is long ago.
        return static_cast<double>(time_away_ > 0 ? std::min(uses, time_away_ + stay_ / tuning::patience) : uses);
    }
    /// The same for as long as the buffer lives.
    double all_uses_ahead(Index queued) const { return static_cast<double>(std::max(2 * all_uses_ + 1, queued)); }

    /// How much its latest kernels, and one more, gain from its lying on an accelerator and not on the host.
    double pull_with(double advantage_seconds) const {
        return pull_seconds_ * (1 - 1.0 / tuning::patience) + advantage_seconds;
    }

    /// The kernels, from the next one on, that will write before the host reads.
    double writes_ahead(Index queued) const {
        return static_cast<double>(std::max(writes_.ahead(), writes_.is_habit ? 1 : queued));
    }

    /// Whether the next kernel, which touches each element once, had better reach a buffer of this size over the link.
    /// It must be the only one between two accesses of the host, and the latency of a copy must outweigh the bytes.
    bool suits_zero_copy(Index bytes, bool writes) const {
        return static_cast<double>(bytes) * hardware::link_seconds_per_byte <=
                   hardware::launch_seconds * tuning::promise_factor &&
               (writes ? writes_.is_single() : uses_.is_single());
    }
    /// Whether the host will read what the next kernel writes.
    bool is_read_next(Index queued) const { return writes_.last == writes_.so_far + 1 && writes_ahead(queued) == 1; }
    /// What the host read the last time. Empty if it never has.
    Range host_reads() const { return host_reads_; }
    /// Whether a kernel has written it since the host last read it.
    bool is_kernel_output() const { return writes_.so_far > 0 && uses_.so_far > 0; }

private:
    struct Stretch {
        Index so_far = 0;
        Index last = 0;
        /// The last two were alike. One alone may have been setting-up, so the kernels that are queued say more.
        bool is_habit = false;

        void restart() {
            if (so_far == 0) return;
            is_habit = last == so_far;
            last = std::exchange(so_far, 0);
        }
        Index ahead() const { return last > so_far ? last - so_far : 2 * so_far + 1; }
        bool is_single() const { return last == 1 && so_far == 0; }
    };

    Stretch uses_;
    Stretch writes_;
    Range host_reads_;
    Index all_uses_ = 0;
    double pull_seconds_ = 0;
    /// Those that write it, and those that did before them.
    DeviceSet devices_;
    DeviceSet earlier_devices_;
    /// In kernels that wrote it: how long it has been there, and if it has come back there, how long it was away.
    Index stay_ = 0;
    Index time_away_ = 0;
};

}  // namespace tandem::detail
