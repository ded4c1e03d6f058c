#include <tandem/scheduler/cost_model.hpp>
#include <tandem/scheduler/tuning.hpp>

#include <algorithm>
#include <cmath>

namespace tandem::detail {
namespace {

int magnitude_of(const CostCurve::Point& point) {
    return std::ilogb(point.work);
}

}  // namespace

bool is_too_small_to_scale(double seconds, double scale) {
    return seconds < tuning::short_seconds && scale > tuning::guess_factor;
}

void CostCurve::add_sample(double work, double seconds_per_work) {
    auto point = std::ranges::lower_bound(points_, std::ilogb(work), {}, magnitude_of);
    if (point == points_.end() || magnitude_of(*point) != std::ilogb(work)) point = points_.insert(point, Point{work});
    point->work = work;
    point->seconds_per_work.add(seconds_per_work);
}

std::optional<double> CostCurve::seconds_for(double work, double filling_work) const {
    if (points_.empty()) return std::nullopt;
    const auto scaled_from = [&](const Point& point) {
        return point.seconds() * std::max(work, filling_work) / std::max(point.work, filling_work);
    };
    const auto above = std::ranges::lower_bound(points_, work, {}, &Point::work);
    if (above == points_.begin()) return scaled_from(*above);
    const Point& below = *std::prev(above);
    if (above != points_.end())
        return std::lerp(below.seconds(), above->seconds(), (work - below.work) / (above->work - below.work));
    if (is_too_small_to_scale(below.seconds(), scaled_from(below) / below.seconds())) return std::nullopt;
    return scaled_from(below);
}

bool CostCurve::should_time(double work) {
    const auto same = std::ranges::find(points_, std::ilogb(work), magnitude_of);
    if (same == points_.end() || !same->seconds_per_work.is_settled()) return true;
    untimed_seconds_ += std::max(same->seconds(), tuning::brief_seconds);
    if (untimed_seconds_ * tuning::least_share < hardware::launch_seconds) return false;
    untimed_seconds_ = 0;
    return true;
}

SizeClass SizeClass::of(Index items, double work_per_item, bool zero_copy) {
    const auto half_octave = [](double value) { return std::ilogb(value * value); };
    return {half_octave(static_cast<double>(items)), half_octave(work_per_item), zero_copy};
}

void DeviceCosts::set_make(const DeviceInfo& info) {
    kind = info.kind;
    peaks = hardware::peaks_of(info);
    memory_bytes = info.memory_bytes;
}

double DeviceCosts::overhead() const {
    // The CPU's is part of its measured times, since it grows with the threads that a job wakes.
    return kind == DeviceKind::cpu ? 0 : overhead_seconds.value().value_or(hardware::launch_seconds);
}

double DeviceCosts::transfer_seconds(Index bytes, bool to_host) const {
    const Estimate& per_byte = to_host ? download_seconds_per_byte : upload_seconds_per_byte;
    return static_cast<double>(bytes) * per_byte.value().value_or(hardware::link_seconds_per_byte);
}

void CostModel::add_device(const DeviceInfo& info) {
    const std::string identity =
        info.name + ", " + info.model + ", " + info.architecture + ", " + std::to_string(info.compute_units) + " units";
    positions_[info.id] = std::ranges::find(devices_, identity, &DeviceCosts::identity) - devices_.begin();
    if (positions_[info.id] == devices_.size()) devices_.push_back({identity});
    device(info.id).set_make(info);
}

KernelCosts& CostModel::kernel(const void* key, std::string_view name) {
    KernelCosts*& known = by_key_[key];
    if (known != nullptr) return *known;
    // Two lambdas can have one name.
    const auto stored = std::ranges::find_if(kernels_, [&](const KernelCosts& kernel) {
        return kernel.name == name &&
               std::ranges::none_of(by_key_, [&](const auto& entry) { return entry.second == &kernel; });
    });
    known = stored != kernels_.end() ? &*stored : &kernels_.emplace_back(KernelCosts{std::string{name}});
    return *known;
}

}  // namespace tandem::detail
