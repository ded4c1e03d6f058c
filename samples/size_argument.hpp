#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>

/// The one argument of a sample, or `otherwise` without any. Throws std::invalid_argument with the usage.
inline int size_argument(int count, char** arguments, int otherwise, int least, int most) {
    char* end = nullptr;
    const long size = count > 1 ? std::strtol(arguments[1], &end, 10) : otherwise;
    if (count <= 2 && (end == nullptr || *end == 0) && size >= least && size <= most) return static_cast<int>(size);
    throw std::invalid_argument("usage: " + std::string{arguments[0]} + " [SIZE], from " + std::to_string(least) +
                                " to " + std::to_string(most));
}
