#pragma once

#include <tandem/lab/result.hpp>

#include "report/scale.hpp"

namespace tandem::lab {

Extent value_extent(const Figure& figure);

/// An SVG element whose axis of values spans `values`, so that charts side by side can share one.
std::string draw_chart(const Figure& figure, const Result& result, Extent values);

/// "time (ms)".
std::string caption_of(const Axis& axis);

}  // namespace tandem::lab
