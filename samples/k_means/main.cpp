// Finds the centres of clusters of points, by a reduction into an array.
//
// Usage: sample_k_means [SIZE]

#include "../size_argument.hpp"
#include "clustering.hpp"

#include <cstdio>
#include <exception>
#include <vector>

int main(int count, char** arguments) try {
    using namespace k_means;
    const std::vector<Point> points = clustered_points(size_argument(count, arguments, 100'000, centre_count, 1 << 24));
    constexpr int steps = 3;
    std::vector<Point> centres = first_centres(points);
    tandem::Runtime runtime;
    Clustering clustering{runtime, points, centres};
    clustering.run(steps);
    for (int step = 0; step < steps; ++step) step_plainly(points, centres);
    if (!agree(clustering.centres(), centres)) throw tandem::Error("the centres differ");
    std::printf("%d centres agree with plain loops after %d steps\n", centre_count, steps);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
