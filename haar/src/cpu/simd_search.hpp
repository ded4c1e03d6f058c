#pragma once

#include "plan/tile.hpp"
#include "search_job.hpp"

#include <span>
#include <string_view>
#include <vector>

/// The search on one CPU thread, with vector instructions.
namespace tandem::haar::cpu {

/// The `cpu_version` for the best instructions that the CPU has, up to those that a DeviceInfo names.
int choose_version(std::string_view architecture);

/// Runs the stages before the cut on all windows of the tiles, which are whole bands.
std::vector<Survivors> search(const SearchJob& job, int first_tile, int end_tile);

/// Runs the stages from the cut on. `survivors` has `Tile::max_rows` masks for each tile, from `first_tile` on.
std::vector<Survivors> finish(const SearchJob& job, int first_tile, int end_tile, const RowMask* survivors);

/// Writes the last stage's total for each window. Those of a tile should lie together.
void weigh(const SearchJob& job, std::span<const WindowPlace> places, double* weights);

}  // namespace tandem::haar::cpu
