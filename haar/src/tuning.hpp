#pragma once

/// Every number that changes the detector's speed but not its boxes. docs/detector.md gives the reasons.
namespace tandem::haar::tuning {

/// If only the CPU searches, a tile has as many rows as leave this many tiles for each thread, but at least so many.
inline constexpr int cpu_tiles_per_thread = 128;
inline constexpr int cpu_least_tile_rows = 32;
/// Vectors of windows that the CPU takes through a stage together, to share the reading of its nodes.
inline constexpr int cpu_vectors_per_batch = 4;
/// With fewer living windows than this in the average run, it takes short runs.
inline constexpr double cpu_least_windows_per_run = 2;
/// What it costs the CPU to copy a block of entries into a pack, and to take a vector through an LBP node. With a Haar
/// node that costs 1.
inline constexpr double cpu_cost_of_block = 2;
inline constexpr double cpu_cost_of_pattern = 3;
/// If a model's pieces outnumber its nodes, weighed by those costs, by this factor, the CPU builds a wide table too.
inline constexpr double cpu_most_pieces_per_node = 1;
/// The share of a stage's runs that the next one is expected to have.
inline constexpr double cpu_runs_kept = 0.7;

inline constexpr int workgroup_items = 256;
/// The items that share the registers of a compute unit, which leaves each its part of them.
inline constexpr int register_items = 768;
/// A tile has as many rows as fit this share of the most scratch that a workgroup can have,
inline constexpr double scratch_share = 0.32;
/// but few enough to leave this many tiles for each compute unit,
inline constexpr int tiles_per_unit = 4;
/// and at least this many, if they fit at all.
inline constexpr int least_tile_rows = 16;
/// Scratch is spread over this many banks, each of which serves one 32-bit word at a time.
inline constexpr int scratch_banks = 32;
/// The most windows that a work-item takes through a stage together, to share the reading of its nodes.
inline constexpr int windows_per_item = 8;
/// The same for trees and LBP features, which take more registers.
inline constexpr int windows_per_item_of_trees = 4;
/// It takes a multiple of this many, and has their reads in flight at once.
inline constexpr int windows_per_step = 2;
/// The same once a lane takes a stump, and all lanes the same windows.
inline constexpr int windows_per_step_by_tree = 4;
/// What a warp's step costs with a stump, or with a tree or an LBP feature, for each lane; with a window it costs 1.
inline constexpr double cost_of_stump_batch = 1.15;
inline constexpr double cost_of_tree_batch = 2.5;
/// Loads that a work-item issues before it uses the first, as it builds tables.
inline constexpr int loads_in_flight = 8;

/// For an accelerator, an image is cut into slabs of at least this many pixels, and into this many at most.
inline constexpr int least_slab_pixels = 500'000;
inline constexpr int most_slabs = 4;
/// A larger slab of gray pixels is copied by all threads.
inline constexpr int most_pixels_for_one_thread = 1'000'000;
/// With more windows than this for each of their units, accelerators take so long that slabs gain nothing.
inline constexpr int most_windows_per_unit_in_slabs = 200'000;

/// A thread searches a third as fast as a multiprocessor. With more of those for each thread, no stage cut can gain 6%.
inline constexpr int most_units_per_thread_for_cut = 6;

/// A GPU's JPEG engines are started if the CPU would decode for so long. Starting and ending them takes half of it.
inline constexpr double least_seconds_for_jpeg_engines = 1.5;
/// With the pictures of so many calls waiting for them, the CPU decodes the next.
inline constexpr int most_jpeg_groups = 4;

/// An image that takes more memory than this is huge, and the detector keeps none of it for the next. 8K is not.
inline constexpr int most_kept_bytes = 48 << 20;

}  // namespace tandem::haar::tuning
