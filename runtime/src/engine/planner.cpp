#include "engine/planner.hpp"

#include <tandem/queues/error.hpp>

#include "engine/buffer_state.hpp"

#include <algorithm>
#include <bit>
#include <string>

namespace tandem::detail {
namespace {

constexpr Index default_workgroup_size = 256;
/// For workgroup kernels, by dimensions. These do not depend on the grid, since the kernel can see them.
constexpr Index default_workgroups[3][3] = {{256, 1, 1}, {16, 16, 1}, {8, 8, 4}};
/// A long one-dimensional grid is cut at multiples of this, which keeps each device's vectors and pages aligned.
constexpr Index aligned_items = 1024;
constexpr Index least_aligned_pieces = 64;
/// A first chunk of fewer items would measure latency, not speed.
constexpr Index least_probe_items = 4096;
/// About the cost of waking a thread, or of a few GPU events.
constexpr double brief_seconds = 20e-6;

void choose_workgroup(Geometry& geometry, Body body) {
    if (geometry.workgroup[0] != 0) return;
    const int dimensions = geometry.grid.dimensions;
    std::copy_n(default_workgroups[dimensions - 1], 3, geometry.workgroup);
    if (body == Body::group) return;
    // Rows as wide as the grid allows keep a warp's accesses together, and leave few lanes idle on a narrow grid.
    Index left = default_workgroup_size;
    for (int dimension = 0; dimension < dimensions; ++dimension) {
        const Index most = dimension == 2 || (dimension == 0 && dimensions > 1) ? std::min<Index>(left, 64) : left;
        const auto extent = static_cast<std::uint64_t>(std::min(geometry.grid[dimension], most));
        geometry.workgroup[dimension] = static_cast<Index>(std::bit_ceil(extent));
        left /= geometry.workgroup[dimension];
    }
}

Index granule_of(const Task& task) {
    const Shape& grid = task.geometry.grid;
    if (task.code->portable_body == Body::group) return task.geometry.workgroup[grid.dimensions - 1];
    return grid.dimensions == 1 && grid.size() >= aligned_items * least_aligned_pieces ? aligned_items : 1;
}

bool is_divisible(const Task& task) {
    return std::ranges::all_of(task.accesses, [](const TaskAccess& access) {
        const bool sets_elements = access.mode == AccessMode::write || access.mode == AccessMode::update;
        return !access.uncounted && (!sets_elements || access.footprint.separates_chunks());
    });
}

double work_of(const Task& task, Index slices) {
    return static_cast<double>(slices * task.geometry.grid.slice_size()) * task.work_per_item;
}

}  // namespace

void Planner::plan(Task& task) {
    choose_workgroup(task.geometry, task.code->portable_body);
    find_candidates(task);
    if (candidates_.empty()) refuse(task);
    if (candidates_.size() > 1) {
        for (Candidate& candidate : candidates_) estimate(task, candidate);
    }
    const Shape& grid = task.geometry.grid;
    const Split::Work work{.slices = grid.slices(),
                           .granule = granule_of(task),
                           .least_chunk = divide_up(least_probe_items, grid.slice_size()),
                           .divisible = is_divisible(task)};
    task.split.begin(work, candidates_, task.policy ? *task.policy : *policy_);
}

bool Planner::try_plan_for(Task& task, DeviceId device) {
    try {
        plan(task);
    } catch (...) {
        return false;
    }
    return task.split.slots() == 1 && task.split.device(0) == device;
}

void Planner::find_candidates(const Task& task) {
    candidates_.clear();
    for (const DeviceId id : allowed_devices(task)) {
        const Device& device = devices_[id];
        if (!device.can_run(*task.code) || task.geometry.scratch_bytes > device.info().max_scratch_bytes) continue;
        candidates_.push_back({id, device.info().kind, CostModel::overhead_seconds(device.info().kind)});
    }
}

void Planner::estimate(const Task& task, Candidate& candidate) {
    const Shape& grid = task.geometry.grid;
    Index missing_bytes = 0;
    for (int position = 0; position < task.parameter_count(); ++position) {
        const TaskAccess& access = task.accesses[position];
        if (!access.reads_values() || access.mode == AccessMode::append) continue;
        const BufferState& buffer = *access.buffer;
        const Range bytes = buffer.bytes_of(access.footprint.of({grid, {0, grid.slices()}}, access.shape));
        missing_bytes += buffer.storage.missing_bytes(bytes, memory_.home_of(buffer.storage, candidate.device));
    }
    candidate.transfer_seconds = CostModel::transfer_seconds(missing_bytes);
    candidate.compute_seconds = costs_.curve(task.code, candidate.device).seconds_for(work_of(task, grid.slices()));
}

void Planner::refuse(const Task& task) const {
    std::string reasons;
    const auto add = [&](const std::string& reason) { reasons += (reasons.empty() ? "" : "; ") + reason; };
    for (const DeviceId id : allowed_devices(task)) {
        const DeviceInfo& info = devices_[id].info();
        if (!devices_[id].can_run(*task.code)) {
            add(info.name + " needs GPU code, which takes TANDEM_KERNEL and tandem_compile_kernels");
        } else {
            add(info.name + " has " + std::to_string(info.max_scratch_bytes) + " bytes of scratch memory, not " +
                std::to_string(task.geometry.scratch_bytes));
        }
    }
    if (reasons.empty()) {
        add("none of the devices that it may use is there");
        for (const MissingDevice& missing : devices_.describe_missing()) add(missing.name + ": " + missing.reason);
    }
    throw Error("no device can run " + task.description() + ": " + reasons);
}

Planner::Forecast Planner::forecast(const Task& task, DeviceId device, Range slices) {
    CostCurve& curve = costs_.curve(task.code, device);
    const double work = work_of(task, slices.size());
    const std::optional<double> seconds = curve.seconds_for(work);
    const int threads = device == cpu_device ? devices_.cpu().info().compute_units : 1;
    return {.brief = seconds && *seconds * threads<brief_seconds, .worth_timing = task.split.slots()> 1 ||
                     curve.should_time(work)};
}

void Planner::observe(Task& task, std::size_t slot, Range slices, std::optional<double> seconds) {
    task.split.finished(slot, slices.size(), seconds);
    if (seconds) costs_.curve(task.code, task.split.device(slot)).observe(work_of(task, slices.size()), *seconds);
}

}  // namespace tandem::detail
