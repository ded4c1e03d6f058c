#pragma once

#include "model/quick_model.hpp"

#include <vector>

namespace tandem::haar {

/// The stumps of a model of Haar stumps again, stage by stage in as few batches as hold them. Empty for other models.
/// A read of scratch takes as many turns as the most lanes that want different words of one bank. When the lanes share
/// a window, which corners share a bank does not depend on that window, so they are kept apart in advance.
std::vector<StumpBatch> make_stump_batches(const QuickModel& model);

}  // namespace tandem::haar
