#include "clustering.hpp"

#include <cmath>

namespace k_means {

using tandem::Grid;
using tandem::Item;
using tandem::Reducer;
using tandem::View;

TANDEM_INLINE int nearest_to(const Point& point, const Point* centres) {
    int nearest = 0;
    float least = INFINITY;
#if TANDEM_ON_GPU
#pragma unroll 8
#endif
    for (int number = 0; number < centre_count; ++number) {
        const Point centre = centres[number];
        float distance = 0;
        for (int axis = 0; axis < dimensions; ++axis) {
            const float difference = point.at[axis] - centre.at[axis];
            distance += difference * difference;
        }
        nearest = distance < least ? number : nearest;
        least = distance < least ? distance : least;
    }
    return nearest;
}

/// Every point is held against all centres, so a workgroup keeps those in scratch memory, and takes a batch of points.
constexpr int workgroup_size = 256;
constexpr int points_per_item = 8;

struct Assign {
    TANDEM_KERNEL void operator()(tandem::Group<1>& group, View<const Point> points, View<const Point> centres,
                                  Reducer<float> sums, Reducer<int> counts) const {
        auto* const near = group.scratch<Point>(centre_count);
        group.for_each(centre_count, [&](int number) { near[number] = centres[number]; });
        group.for_each(workgroup_size * points_per_item, [&](int rank) {
            const tandem::Index number = group.origin(0) * points_per_item + rank;
            if (number >= points.size()) return;
            const Point point = points[number];
            const int nearest = nearest_to(point, near);
            for (int axis = 0; axis < dimensions; ++axis) sums.add(axis * centre_count + nearest, point.at[axis]);
            counts.add(nearest, 1);
        });
    }
};

struct MoveCentres {
    TANDEM_KERNEL void operator()(Item<1> i, View<const float> sums, View<const int> counts,
                                  View<Point> centres) const {
        for (int axis = 0; axis < dimensions && counts[i] > 0; ++axis)
            centres[i].at[axis] = sums(i, axis) / static_cast<float>(counts[i]);
    }
};

Clustering::Clustering(tandem::Runtime& runtime, const std::vector<Point>& points, const std::vector<Point>& centres)
    : queue_(runtime),
      points_(tandem::Buffer<const Point>::wrap(runtime, points)),
      centres_(runtime, centres),
      sums_(runtime, {centre_count, dimensions}),
      counts_(runtime, centre_count) {}

void Clustering::run(int steps) {
    using tandem::each;
    const Grid grid = Grid{tandem::divide_up(points_.size(), points_per_item)}
                          .workgroup(workgroup_size)
                          .scratch(centre_count * sizeof(Point));
    const auto batches = [](const tandem::Chunk& chunk) { return chunk.slices.scaled(points_per_item); };
    for (int step = 0; step < steps; ++step) {
        queue_.dispatch(grid, Assign{}, reads(points_, batches), reads(centres_), reduces(sums_), reduces(counts_));
        queue_.dispatch(Grid{centre_count}, MoveCentres{}, reads(sums_), reads(counts_, each), writes(centres_, each));
    }
    queue_.wait();
}

std::vector<Point> Clustering::centres() const {
    const tandem::HostAccess<const Point> values = centres_.read();
    return {values.begin(), values.end()};
}

}  // namespace k_means
