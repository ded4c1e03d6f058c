#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/scheduler/estimate.hpp>
#include <tandem/scheduler/hardware.hpp>
#include <tandem/scheduler/mix_record.hpp>
#include <tandem/scheduler/roofline.hpp>

#include <array>
#include <compare>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tandem::detail {

/// Whether a chunk that took `seconds` may have been mostly latency, and so says nothing of one `scale` times as large.
bool is_too_small_to_scale(double seconds, double scale);

/// How long the chunks of one kernel take on one device, as a function of their work: items times work hint.
class CostCurve {
public:
    /// The chunks whose work is within a factor of two.
    struct Point {
        double work;
        Estimate seconds_per_work = {};

        double seconds() const { return seconds_per_work.value().value_or(0) * work; }
    };

    void observe(double work, double seconds) { add_sample(work, seconds / work); }
    void add_sample(double work, double seconds_per_work);

    /// Nothing if all that was observed is too small to say. Less than `filling_work` takes as long as that.
    std::optional<double> seconds_for(double work, double filling_work = 0) const;

    /// Whether the next chunk is worth timing, which costs about a launch. Each call counts as one chunk.
    bool should_time(double work);

    /// By rising work.
    const std::vector<Point>& points() const { return points_; }

private:
    std::vector<Point> points_;
    double untimed_seconds_ = 0;
};

/// Dispatches of one kernel that are alike: in items and in work hint within a factor of 1.4, and in the kind of
/// memory.
struct SizeClass {
    int items;
    int work_per_item;
    bool zero_copy;

    static SizeClass of(Index items, double work_per_item, bool zero_copy);
    auto operator<=>(const SizeClass&) const = default;
};

/// How whole dispatches of one size class went. A curve cannot tell this: devices slow each other down, and the items
/// that one of them gets may be the cheap ones.
struct Experience {
    struct OnDevice {
        /// In seconds per work.
        Estimate alone;
        Estimate shared;
        /// The part of the grid that the last plan gave it, from 0 to 1.
        double first_share = 0;
        double last_share = 0;
    };

    std::vector<OnDevice> devices;
    Estimate split_factor;
    /// Of the splits since the last change of plan.
    Shortfall shortfall;
    /// The clock of those estimates: how long its dispatches have computed.
    double seconds = 0;
    /// The devices of the last plan.
    DeviceSet last_devices;
    bool is_on_trial = false;
    /// The rest is the Governor's.
    Roofline roofline;
    MixRecord mixes;
    /// Settings that together draw more than the hardware allows, since it has lowered a clock.
    std::vector<std::pair<DeviceId, Setting>> refused_settings;
    double probed_seconds = 0;
    double seconds_since_trial = 0;
    int runs_since_trial = 0;
};

struct KernelCosts {
    std::string name;
    std::vector<CostCurve> curves = {};
    std::map<SizeClass, Experience> experiences = {};
};

struct DeviceCosts {
    /// Its name, model and size, by which a stored model finds it again.
    std::string identity;
    /// From launching a chunk to hearing that it has ended, less the kernel's own time.
    Estimate overhead_seconds = {};
    Estimate upload_seconds_per_byte = {};
    Estimate download_seconds_per_byte = {};
    /// Its present clock, as a part of the highest. The times of kernels are kept as they would be at the highest.
    double clock = 1;

    /// These are set for a device that is there.
    DeviceKind kind = DeviceKind::cpu;
    hardware::Peaks peaks = {};
    Index memory_bytes = 0;

    void set_make(const DeviceInfo& info);
    double overhead() const;
    /// Without the overhead.
    double transfer_seconds(Index bytes, bool to_host) const;
};

/// All that has been learnt about the devices and kernels of one runtime. Its vectors are by the position of a device
/// in `devices()`, which may hold stored ones that this runtime lacks. References stay valid, those into vectors apart.
class CostModel {
public:
    /// One dispatch, as the model sees it.
    struct Subject {
        KernelCosts* kernel = nullptr;
        Experience* experience = nullptr;
        double work = 0;
    };

    CostModel() = default;
    CostModel(std::deque<DeviceCosts> devices, std::deque<KernelCosts> kernels)
        : devices_(std::move(devices)), kernels_(std::move(kernels)) {}

    void add_device(const DeviceInfo& info);
    DeviceCosts& device(DeviceId id) { return devices_[positions_[id]]; }
    const DeviceCosts& device(DeviceId id) const { return devices_[positions_[id]]; }

    /// `key` is any address that stands for the kernel. The first key with a stored kernel's name gets what was stored.
    KernelCosts& kernel(const void* key, std::string_view name);
    CostCurve& curve(KernelCosts& kernel, DeviceId id) const { return entry_for(kernel.curves, id); }
    Experience::OnDevice& experience(const Subject& subject, DeviceId id) const {
        return entry_for(subject.experience->devices, id);
    }

    const std::deque<DeviceCosts>& devices() const { return devices_; }
    const std::deque<KernelCosts>& kernels() const { return kernels_; }

private:
    template <class Entry>
    Entry& entry_for(std::vector<Entry>& by_device, DeviceId id) const {
        if (by_device.size() <= positions_[id]) by_device.resize(devices_.size());
        return by_device[positions_[id]];
    }

    std::deque<DeviceCosts> devices_;
    std::array<std::size_t, DeviceSet::capacity> positions_{};
    std::deque<KernelCosts> kernels_;
    std::unordered_map<const void*, KernelCosts*> by_key_;
};

}  // namespace tandem::detail
