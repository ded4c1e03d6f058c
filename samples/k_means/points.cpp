#include "points.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <stdexcept>

namespace k_means {
namespace {

std::size_t nearest_centre(const Point& point, std::span<const Point> centres) {
    std::size_t nearest = 0;
    float least = std::numeric_limits<float>::infinity();
    for (std::size_t centre = 0; centre < centres.size(); ++centre) {
        float distance = 0;
        for (int axis = 0; axis < dimensions; ++axis) {
            const float difference = point.at[axis] - centres[centre].at[axis];
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            nearest = centre;
        }
    }
    return nearest;
}

}  // namespace

std::vector<Point> clustered_points(int count, std::uint32_t seed) {
    std::mt19937 random{seed};
    const auto near = [&](Point point, float reach) {
        for (float& coordinate : point.at) coordinate += std::uniform_real_distribution{-reach, reach}(random);
        return point;
    };
    std::vector<Point> clusters(centre_count), points(count);
    for (Point& cluster : clusters) cluster = near({}, 10);
    for (int i = 0; i < count; ++i) points[i] = near(clusters[i < centre_count ? i : random() % centre_count], 1);
    return points;
}

std::vector<Point> first_centres(std::span<const Point> points) {
    if (points.size() < centre_count) throw std::invalid_argument("there are fewer points than centres");
    return {points.begin(), points.begin() + centre_count};
}

void step_plainly(std::span<const Point> points, std::span<Point> centres) {
    struct Total {
        double sums[dimensions];
        int count;
    };
    std::vector<Total> totals(centres.size());
    for (const Point& point : points) {
        Total& total = totals[nearest_centre(point, centres)];
        for (int axis = 0; axis < dimensions; ++axis) total.sums[axis] += point.at[axis];
        ++total.count;
    }
    for (std::size_t centre = 0; centre < centres.size(); ++centre) {
        const Total& total = totals[centre];
        if (total.count == 0) continue;
        for (int axis = 0; axis < dimensions; ++axis)
            centres[centre].at[axis] = static_cast<float>(total.sums[axis] / total.count);
    }
}

bool agree(std::span<const Point> a, std::span<const Point> b) {
    return std::ranges::equal(a, b, [](const Point& first, const Point& second) {
        return std::ranges::equal(first.at, second.at, [](float x, float y) { return std::abs(x - y) <= tolerance; });
    });
}

}  // namespace k_means
