#include "field.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace heat {

std::vector<float> first_field(Extent extent, std::uint32_t seed) {
    std::mt19937 random{seed};
    std::vector<float> field(extent.cells());
    for (float& cell : field) cell = std::uniform_real_distribution{0.0f, 1.0f}(random);
    return field;
}

std::vector<float> diffuse_plainly(std::vector<float> field, Extent extent, Boundary boundary, int steps) {
    const int margin = boundary == Boundary::fixed ? 1 : 0;
    const auto wrap = [](int i, int size) { return i < 0 ? size - 1 : i == size ? 0 : i; };
    const auto at = [&](int x, int y, int z) {
        return field[wrap(x, extent.width) +
                     extent.width * (wrap(y, extent.height) + extent.height * wrap(z, extent.depth))];
    };
    std::vector<float> next = field;
    for (int step = 0; step < steps; ++step) {
        for (int z = margin; z < extent.depth - margin; ++z) {
            for (int y = margin; y < extent.height - margin; ++y) {
                for (int x = margin; x < extent.width - margin; ++x) {
                    const float cell = at(x, y, z);
                    const float sum = at(x - 1, y, z) + at(x + 1, y, z) + at(x, y - 1, z) + at(x, y + 1, z) +
                                      at(x, y, z - 1) + at(x, y, z + 1);
                    next[x + extent.width * (y + extent.height * z)] = cell + rate * (sum - 6 * cell);
                }
            }
        }
        field.swap(next);
    }
    return field;
}

bool agree(std::span<const float> a, std::span<const float> b) {
    return std::ranges::equal(a, b, [](float first, float second) { return std::abs(first - second) <= tolerance; });
}

}  // namespace heat
