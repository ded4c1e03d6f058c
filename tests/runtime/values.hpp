#pragma once

#include <tandem/tandem.hpp>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

namespace tandem::test {

/// What a buffer or a list holds.
template <class Readable>
auto values_of(const Readable& readable) {
    const auto access = readable.read();
    return std::vector(access.begin(), access.end());
}

template <class T>
std::vector<T> sorted(std::vector<T> values) {
    std::sort(values.begin(), values.end());
    return values;
}

inline std::vector<int> counting(Index size, int first = 0) {
    std::vector<int> values(size);
    std::iota(values.begin(), values.end(), first);
    return values;
}

/// From -50 to 949.
inline std::vector<int> random_values(Index size, unsigned seed) {
    std::mt19937 random{seed};
    std::vector<int> values(size);
    for (int& value : values) value = static_cast<int>(random() % 1000) - 50;
    return values;
}

}  // namespace tandem::test
