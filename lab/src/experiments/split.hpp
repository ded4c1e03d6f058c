#pragma once

#include "experiments/session.hpp"

namespace tandem::lab {

/// The GPU's share in steps of a tenth, from 0 to 1.
std::vector<Entry> share_sweep(const Specimen& specimen);

/// Time against that share, with the scheduler's own choice marked. `fixed` are the times of `share_sweep`.
Figure share_figure(std::string title, std::span<const Times> fixed, const Times& chosen);

/// The one with the least median.
const Times& fastest(std::span<const Times> all);

}  // namespace tandem::lab
