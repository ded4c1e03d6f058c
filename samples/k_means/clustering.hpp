#pragma once

#include "points.hpp"

#include <tandem/tandem.hpp>

namespace k_means {

class Clustering {
public:
    /// It wraps the points, which must outlive it.
    Clustering(tandem::Runtime& runtime, const std::vector<Point>& points, const std::vector<Point>& centres);

    /// Goes on by so many steps, and waits for them.
    void run(int steps);
    std::vector<Point> centres() const;

private:
    tandem::Queue queue_;
    tandem::Buffer<const Point> points_;
    tandem::Buffer<Point> centres_;
    /// A row for each axis, with an element for each centre.
    tandem::Buffer<float> sums_;
    tandem::Buffer<int> counts_;
};

}  // namespace k_means
