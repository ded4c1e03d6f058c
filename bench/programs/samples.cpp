// The samples, mostly on inputs whose results are known: their own generators and plain loops would take longer than
// the work that is measured.

#include "data.hpp"
#include "programs.hpp"

#include <conjugate_gradient/solver.hpp>
#include <graph_search/search.hpp>
#include <heat/diffusion.hpp>
#include <k_means/clustering.hpp>

#include <algorithm>
#include <limits>
#include <numbers>
#include <vector>

namespace programs {
namespace {

using tandem::Index;
using tandem::Runtime;

/// One period of a wave along each axis of a cube. Diffusion only scales it.
std::vector<float> standing_wave(int side) {
    std::vector<float> wave(side), field;
    for (int i = 0; i < side; ++i) wave[i] = std::sin(2 * std::numbers::pi * (i + 0.5) / side);
    field.reserve(side * side * side);
    for (const float along_z : wave) {
        for (const float along_y : wave) {
            for (const float along_x : wave) field.push_back(along_x * along_y * along_z);
        }
    }
    return field;
}

double wave_left_after(int steps, int side) {
    return std::pow(1 - 6.0 * heat::rate * (1 - std::cos(2 * std::numbers::pi / side)), steps);
}

/// The first points are one of each cluster, since they become the first centres.
int cluster_of(int point) {
    return point < k_means::centre_count ? point : scrambled(point) % k_means::centre_count;
}

std::vector<k_means::Point> points_in_clusters(int count) {
    using k_means::dimensions;
    constexpr float spread = 20;  // So wide that no point is near another cluster.
    std::vector<k_means::Point> points(count);
    for (int i = 0; i < count; ++i) {
        const int cluster = cluster_of(i);
        for (int axis = 0; axis < dimensions; ++axis)
            points[i].at[axis] = spread * (noise(cluster * dimensions + axis) - 0.5f) + noise(i * dimensions + axis);
    }
    return points;
}

std::vector<k_means::Point> cluster_means(const std::vector<k_means::Point>& points) {
    using k_means::centre_count, k_means::dimensions;
    double sums[centre_count][dimensions]{};
    int counts[centre_count]{};
    for (int i = 0; i < std::ssize(points); ++i) {
        const int cluster = cluster_of(i);
        for (int axis = 0; axis < dimensions; ++axis) sums[cluster][axis] += points[i].at[axis];
        ++counts[cluster];
    }
    std::vector<k_means::Point> means(centre_count);
    for (int cluster = 0; cluster < centre_count; ++cluster) {
        for (int axis = 0; axis < dimensions; ++axis) means[cluster].at[axis] = sums[cluster][axis] / counts[cluster];
    }
    return means;
}

constexpr std::uint32_t node_count = 1 << 21;

/// Each tier has a quarter of the nodes of the one below, and joins them by twice as many jumps, so degrees follow a
/// power law. A jump goes both ways, so a node's row can be written without a look at any other.
void add_neighbours(std::uint32_t node, std::vector<int>& neighbours) {
    constexpr std::uint32_t widest_spacing = 1 << 14;
    std::uint32_t jumps = 4;
    for (std::uint32_t spacing = 1; spacing <= widest_spacing && node % spacing == 0; spacing *= 4, jumps *= 2) {
        for (std::uint32_t jump = 0; jump < jumps; ++jump) {
            const std::uint32_t length = scrambled(jumps + jump) * spacing;
            neighbours.push_back((node + length) % node_count);
            neighbours.push_back((node - length) % node_count);
        }
    }
}

graph_search::Graph tiered_graph() {
    constexpr std::size_t mean_degree = 16;
    graph_search::Graph graph;
    graph.starts.reserve(node_count + 1);
    graph.neighbours.reserve(node_count * mean_degree);
    for (std::uint32_t node = 0; node < node_count; ++node) {
        add_neighbours(node, graph.neighbours);
        graph.starts.push_back(static_cast<int>(graph.neighbours.size()));
    }
    return graph;
}

/// In a connected graph, each node but the source is one level beyond its nearest neighbour.
bool are_levels_from(int source, const graph_search::Graph& graph, const std::vector<int>& levels) {
    const auto is_right = [&](Index node) {
        int nearest = std::numeric_limits<int>::max();
        for (int edge = graph.starts[node]; edge < graph.starts[node + 1]; ++edge)
            nearest = std::min(nearest, levels[graph.neighbours[edge]]);
        return node == source || (nearest != graph_search::unreached && levels[node] - 1 == nearest);
    };
    return levels[source] == 0 && holds_at_samples(graph.nodes(), is_right);
}

}  // namespace

bool heat_sample() {
    constexpr int side = 256, steps = 2000;
    const std::vector<float> start = standing_wave(side);
    Runtime runtime{runtime_options()};
    heat::Diffusion diffusion{runtime, start, {side, side, side}, heat::Boundary::periodic};
    diffusion.run(steps);

    const std::vector<float> field = diffusion.field();
    const double left = wave_left_after(steps, side);
    return holds_at_samples(std::ssize(field),
                            [&](Index i) { return is_close(field[i], left * start[i], 2 * heat::tolerance); });
}

bool k_means_sample() {
    constexpr int count = 1 << 19, steps = 300;
    const std::vector<k_means::Point> points = points_in_clusters(count);
    Runtime runtime{runtime_options()};
    k_means::Clustering clustering{runtime, points, k_means::first_centres(points)};
    clustering.run(steps);
    return k_means::agree(clustering.centres(), cluster_means(points));
}

bool search_sample() {
    constexpr int searches = 24;
    const graph_search::Graph graph = tiered_graph();
    Runtime runtime{runtime_options()};
    graph_search::Search search{runtime, graph};
    for (int number = 0; number < searches; ++number) {
        const int source = scrambled(number) % node_count;
        search.run(source);
        if (!are_levels_from(source, graph, search.levels())) return false;
    }
    return true;
}

bool conjugate_gradient_sample() {
    using namespace conjugate_gradient;
    constexpr int side = 96;
    SparseMatrix a = poisson_matrix(side);
    std::vector<double> b = right_hand_side(a.rows()), x;
    Runtime runtime{runtime_options()};
    solve(runtime, a, b, x);
    return relative_residual(a, x, b) <= 2 * tolerance;  // The solver's own residual drifts a little from the true one.
}

}  // namespace programs
