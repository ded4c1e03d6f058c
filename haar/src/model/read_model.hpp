#pragma once

#include "model/model.hpp"

#include <string_view>

namespace tandem::haar {

/// Reads either of OpenCV's XML formats. Throws Error with the place and the cause if the text is no usable model.
Model read_model(std::string_view text);

}  // namespace tandem::haar
