#pragma once

/// Every number that changes the detector's speed but not its boxes. docs/detector.md gives the reasons.
namespace tandem::haar::tuning {

/// Rows of windows in a tile, unless a device's scratch holds fewer.
inline constexpr int tile_rows = 32;

/// Vectors of windows that the CPU takes through a stage together, to share the reading of its nodes.
inline constexpr int cpu_vectors_per_batch = 4;
/// The CPU halves its vectors, from the most lanes to the fewest, while a smaller share of lanes is in use.
inline constexpr int cpu_most_lanes = 16;
inline constexpr int cpu_fewest_lanes = 4;
inline constexpr double cpu_least_occupancy = 0.25;

inline constexpr int workgroup_items = 512;
/// Scratch is spread over this many banks, each of which serves one 32-bit word at a time.
inline constexpr int scratch_banks = 32;
/// Windows that a work-item takes through a stage together, to share the reading of its nodes.
inline constexpr int windows_per_item = 4;
/// With at most this many windows left in a tile, lanes take a tree each instead of a window each.
inline constexpr int few_windows = 24;
/// Loads that a work-item issues before it uses the first, as it builds tables.
inline constexpr int loads_in_flight = 8;

/// After a stage cut, the CPU finishes one slab of bands while the GPUs search the next.
inline constexpr int slabs_per_cut = 4;

}  // namespace tandem::haar::tuning
