#pragma once

// The stored form of a cost model: JSON, as docs/scheduling.md describes it.

#include <tandem/queues/error.hpp>
#include <tandem/scheduler/cost_model.hpp>

#include <string>
#include <string_view>

namespace tandem::detail {

/// The text is a cost model of a later format, which an older program must not replace.
class NewerCostModel : public Error {
public:
    using Error::Error;
};

/// How the text of every version starts.
inline constexpr std::string_view cost_model_opening = R"({"format":"tandem-cost-model")";

std::string to_text(const CostModel& model);

/// Throws Error, saying what is wrong with the text.
CostModel cost_model_from_text(std::string_view text);

}  // namespace tandem::detail
