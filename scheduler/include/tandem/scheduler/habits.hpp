#pragma once

#include <tandem/scheduler/reuse.hpp>
#include <tandem/scheduler/scheduler.hpp>

#include <boost/container/small_vector.hpp>

namespace tandem::detail {

/// What a buffer's past says of its future.
class Habits {
public:
    /// For a kernel that starts, with `queued` waiting to use the buffer, itself among them. It uses `bytes` of it, and
    /// an accelerator would compute it `advantage_seconds` sooner. Returns what the host is expected to read next.
    Range note_kernel(bool writes, Index queued, Index bytes, double advantage_seconds);
    /// For a dispatch that writes the buffer: as it starts, and if its shares may have changed, once it has ended.
    void note_writer(const Plan& plan);
    void note_layout(const Split& split) { set_layout(split, true); }
    /// Its share of the dispatch that wrote the buffer last, or 0 for all if the CPU had everything.
    double written_share(DeviceId device) const { return device < std::ssize(layout_) ? layout_[device] : 0; }

    Reuse reuse;

private:
    void set_layout(const Split& split, bool has_ended);

    boost::container::small_vector<double, 3> layout_;
};

}  // namespace tandem::detail
