#pragma once

#include "plan/tile.hpp"
#include "search_job.hpp"

#include <vector>

/// The search on one CPU thread, with the best vector instructions that the CPU has.
namespace tandem::haar::cpu {

/// Runs the stages before the cut on all windows of the tiles, which are whole bands.
std::vector<Survivors> search(const SearchJob& job, int first_tile, int end_tile);

/// Runs the stages from the cut on. `survivors` has `job.tile_rows` masks for each tile, from `first_tile` on.
std::vector<Survivors> finish(const SearchJob& job, int first_tile, int end_tile, const RowMask* survivors);

}  // namespace tandem::haar::cpu
