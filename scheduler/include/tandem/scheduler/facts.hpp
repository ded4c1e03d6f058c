#pragma once

// What the runtime, or the simulator, tells the scheduler of a dispatch.

#include <tandem/scheduler/objective.hpp>
#include <tandem/scheduler/reuse.hpp>
#include <tandem/scheduler/split.hpp>

#include <optional>
#include <span>
#include <string_view>

namespace tandem::detail {

/// One of its accesses.
struct Operand {
    Reuse reuse;
    /// The kernels that are waiting to use the buffer, this one among them.
    Index queued_kernels;
    Index element_bytes;
    /// The footprint of the whole grid.
    Range elements;
    bool reads;
    bool writes;
    /// A part of the grid needs only a part of it, and no element that another part needs.
    bool follows_chunk;
    bool separates_chunks;
    /// Each device's totals must be combined.
    bool is_reduced = false;
    /// The host's pages need no pinning or staging.
    bool is_pinned = true;

    Index bytes() const { return elements.size() * element_bytes; }
};

/// Where one device would find one operand.
struct Place {
    bool is_on_host;
    Index missing_bytes;
    /// Its share of the dispatch that wrote the buffer last.
    double written_share = 0;
};

/// A device that could run it.
struct Eligible {
    DeviceId device;
    /// As `hardware::occupancy` gives it.
    double occupancy;
    /// The most that it may take at once.
    double largest_chunk_share = 1;
};

struct Facts {
    /// Any address that stands for the kernel, and the name by which a stored model knows it.
    const void* kernel = nullptr;
    std::string_view name = {};
    Index items = 1;
    double work_per_item = 1;
    Split::Work work = {};
    bool is_divisible = true;
    /// It is a call of a library on a GPU, so its grid says nothing of its parallelism there.
    bool is_native = false;
    bool has_zero_copy = false;
    bool is_urgent = false;
    /// In the order of the devices' numbers.
    std::span<const Eligible> devices = {};
    std::span<const Operand> operands = {};
    /// By operand, and then by device.
    std::span<const Place> places = {};
    /// The accelerator that has all of its predecessors in its streams, and whether kernels wait for it in turn.
    std::optional<DeviceId> chained_on = {};
    bool has_followers = false;
    /// The part of the CPU's threads that host tasks leave to it.
    double free_cpu = 1;
    Objective objective = {};
    /// For an objective that weighs power: the devices whose energy counts, and those that work in the host's memory.
    DeviceSet counted = {};
    DeviceSet sharing_memory = {};

    double amount() const { return static_cast<double>(items) * work_per_item; }
};

}  // namespace tandem::detail
