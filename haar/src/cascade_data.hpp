#pragma once

#include <tandem/haar/cascade.hpp>

#include "model/model.hpp"

namespace tandem::haar {

struct Cascade::Data {
    Model model;
};

}  // namespace tandem::haar
