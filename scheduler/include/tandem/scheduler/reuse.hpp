#pragma once

#include <tandem/queues/range.hpp>

#include <algorithm>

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

    void kernel_used(bool writes) {
        ++uses_.so_far;
        if (writes) ++writes_.so_far;
    }

    /// The kernels, from the next one on, that will use a copy before the host overwrites it. `queued` are known to
    /// come.
    double uses_ahead(Index queued) const { return static_cast<double>(std::max(uses_.ahead(), queued)); }
    /// The kernels, from the next one on, that will write before the host reads.
    double writes_ahead() const { return static_cast<double>(writes_.ahead()); }

    /// Whether the next kernel, which touches each element once, had better reach a buffer of this size over the link.
    /// It must be the only one between two accesses of the host, and the latency of a copy must outweigh the bytes.
    bool suits_zero_copy(Index bytes, bool writes) const {
        return bytes <= Index{256} << 10 && (writes ? writes_.is_single() : uses_.is_single());
    }
    /// Whether the host will read what the next kernel writes.
    bool is_read_next() const { return writes_.last == writes_.so_far + 1; }
    /// What the host read the last time. Empty if it never has.
    Range host_reads() const { return host_reads_; }
    /// Whether a kernel has written it since the host last read it.
    bool is_kernel_output() const { return writes_.so_far > 0 && uses_.so_far > 0; }

private:
    struct Stretch {
        Index so_far = 0;
        Index last = 0;

        void restart() {
            if (so_far > 0) last = so_far;
            so_far = 0;
        }
        Index ahead() const { return last > so_far ? last - so_far : 2 * so_far + 1; }
        bool is_single() const { return last == 1 && so_far == 0; }
    };

    Stretch uses_;
    Stretch writes_;
    Range host_reads_;
};

}  // namespace tandem::detail
