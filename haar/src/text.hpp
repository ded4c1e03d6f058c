#pragma once

#include <tandem/haar/image.hpp>

#include <string>

namespace tandem::haar {

/// As messages spell a size: `640x480`.
inline std::string to_string(Size size) {
    return std::to_string(size.width) + "x" + std::to_string(size.height);
}

}  // namespace tandem::haar
