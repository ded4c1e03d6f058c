#include "grouping.hpp"

#include "limits.hpp"
#include "rounding.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

namespace tandem::haar {
namespace {

/// How far apart the edges of similar boxes may be, as a share of their size.
constexpr double similarity = 0.2;

/// The farthest that an edge of a similar box, at least as large, is from that of this one.
int reach(Size size) {
    return static_cast<int>(similarity * (size.width + size.height) * 0.5);
}

struct Point {
    int x = 0;
    int y = 0;
};

/// The offsets from a box's position at which a box of another size, no smaller, is similar to it.
struct Neighborhood {
    Neighborhood(Size smaller, Size larger)
        : least{-reach(smaller), -reach(smaller)},
          most{reach(smaller) - (larger.width - smaller.width), reach(smaller) - (larger.height - smaller.height)} {}

    bool empty() const { return most.x < least.x || most.y < least.y; }
    bool holds(Point from, Point to) const {
        return to.x - from.x >= least.x && to.x - from.x <= most.x && to.y - from.y >= least.y &&
               to.y - from.y <= most.y;
    }

    Point least;
    Point most;
};

class DisjointSets {
public:
    explicit DisjointSets(std::size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

    int find(int member) {
        while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
        return member;
    }

    /// Takes two results of `find`, and returns what it gives for either from now on.
    int join(int a, int b) { return parents_[std::max(a, b)] = std::min(a, b); }

private:
    std::vector<int> parents_;
};

/// Boxes of one size in a square so small that they are all similar to each other.
struct Cell {
    std::span<const Point> positions;
    /// The corners of the positions' bounding box.
    Point least;
    Point most;
};

/// The occupied cells for one size of box, sorted by row and column.
struct SizeGrid {
    Size box;
    int cell_side = 0;
    /// The first cell of each row up to the last occupied one, and then the end of that.
    std::vector<int> row_starts;

    int first_cell() const { return row_starts.front(); }
    int end_cell() const { return row_starts.back(); }
};

/// Finds the connected components of similar boxes. It joins cells, each of which has only a few others within reach.
class Clusters {
public:
    explicit Clusters(const std::vector<Detection>& boxes) {
        sort_into_cells(boxes);
        sets_ = DisjointSets{cells_.size()};
        for (auto smaller = grids_.begin(); smaller != grids_.end(); ++smaller) {
            for (auto larger = smaller; larger != grids_.end(); ++larger) {
                const Neighborhood neighborhood{smaller->box, larger->box};
                if (neighborhood.empty()) break;
                for (int cell = smaller->first_cell(); cell < smaller->end_cell(); ++cell) {
                    join_neighbors(cell, *larger, neighborhood);
                }
            }
        }
    }

    /// The mean box of each cluster with more than `min_neighbors` members.
    std::vector<Detection> means(int min_neighbors) {
        struct Totals {
            std::int64_t x, y, width, height;
            int count;
        };
        std::vector<Totals> clusters(cells_.size());
        for (const SizeGrid& grid : grids_) {
            for (int cell = grid.first_cell(); cell < grid.end_cell(); ++cell) {
                Totals& totals = clusters[sets_.find(cell)];
                for (const Point position : cells_[cell].positions) {
                    totals = {totals.x + position.x, totals.y + position.y, totals.width + grid.box.width,
                              totals.height + grid.box.height, totals.count + 1};
                }
            }
        }

        std::vector<Detection> found;
        for (const Totals& totals : clusters) {
            if (totals.count <= min_neighbors) continue;
            const float share = 1.0F / static_cast<float>(totals.count);
            const auto mean = [&](std::int64_t total) { return round_to_int(static_cast<float>(total) * share); };
            found.push_back({mean(totals.x), mean(totals.y), mean(totals.width), mean(totals.height), totals.count});
        }
        return found;
    }

private:
    void sort_into_cells(const std::vector<Detection>& boxes) {
        constexpr int index_bits = std::bit_width(unsigned{limits::max_image_side} - 1);
        std::vector<std::pair<std::uint64_t, const Detection*>> keyed;
        keyed.reserve(boxes.size());
        for (const Detection& box : boxes) {
            const int side = reach({box.width, box.height}) + 1;
            const std::uint64_t size = box.width + box.height;
            keyed.emplace_back((size << index_bits | box.y / side) << index_bits | box.x / side, &box);
        }
        std::ranges::sort(keyed, [](const auto& a, const auto& b) { return a.first < b.first; });

        positions_.resize(boxes.size());
        for (std::size_t index = 0; index < keyed.size(); ++index) {
            const Detection& box = *keyed[index].second;
            const Point position = positions_[index] = {box.x, box.y};
            if (index == 0 || keyed[index].first != keyed[index - 1].first) open_cell(box, &positions_[index]);
            Cell& cell = cells_.back();
            cell.positions = {cell.positions.data(), cell.positions.size() + 1};
            cell.least = {std::min(cell.least.x, position.x), std::min(cell.least.y, position.y)};
            cell.most = {std::max(cell.most.x, position.x), std::max(cell.most.y, position.y)};
        }
    }

    void open_cell(const Detection& box, const Point* position) {
        const Size size{box.width, box.height};
        const int index = static_cast<int>(cells_.size());
        if (grids_.empty() || grids_.back().box != size) grids_.push_back({size, reach(size) + 1, {index}});
        SizeGrid& grid = grids_.back();
        grid.row_starts.resize(box.y / grid.cell_side + 2, index);
        ++grid.row_starts.back();
        cells_.push_back({{position, 0}, *position, *position});
    }

    void join_neighbors(int index, const SizeGrid& grid, const Neighborhood& neighborhood) {
        const Cell& cell = cells_[index];
        const Point least{cell.least.x + neighborhood.least.x, cell.least.y + neighborhood.least.y};
        const Point most{cell.most.x + neighborhood.most.x, cell.most.y + neighborhood.most.y};
        const int end_row = std::min<int>(most.y / grid.cell_side + 1, std::ssize(grid.row_starts) - 1);
        int cluster = sets_.find(index);
        for (int row = std::max(least.y, 0) / grid.cell_side; row < end_row; ++row) {
            const auto end = cells_.begin() + grid.row_starts[row + 1];
            auto other = std::partition_point(cells_.begin() + grid.row_starts[row], end,
                                              [&](const Cell& candidate) { return candidate.most.x < least.x; });
            for (; other != end && other->least.x <= most.x; ++other) {
                const int other_cluster = sets_.find(static_cast<int>(other - cells_.begin()));
                if (other_cluster != cluster && any_similar(cell, *other, neighborhood)) {
                    cluster = sets_.join(cluster, other_cluster);
                }
            }
        }
    }

    static bool any_similar(const Cell& cell, const Cell& other, const Neighborhood& neighborhood) {
        return std::ranges::any_of(cell.positions, [&](Point from) {
            return std::ranges::any_of(other.positions, [&](Point to) { return neighborhood.holds(from, to); });
        });
    }

    std::vector<Point> positions_;
    std::vector<Cell> cells_;
    std::vector<SizeGrid> grids_;
    DisjointSets sets_{0};
};

/// Drops each group that lies inside another, give or take a margin, and is weak or the weaker of the two.
std::vector<Detection> drop_nested(std::vector<Detection> groups) {
    constexpr int strong = 3;
    std::ranges::sort(groups);
    std::vector<bool> dropped(groups.size());
    for (const Detection& outer : groups) {
        const int margin_x = round_to_int(outer.width * similarity);
        const int margin_y = round_to_int(outer.height * similarity);
        const int right = outer.x + outer.width + margin_x;
        const int bottom = outer.y + outer.height + margin_y;
        for (auto inner = std::ranges::lower_bound(groups, outer.x - margin_x, {}, &Detection::x);
             inner != groups.end() && inner->x < right; ++inner) {
            const bool inside = inner->y >= outer.y - margin_y && inner->x + inner->width <= right &&
                                inner->y + inner->height <= bottom;
            const bool weaker = inner->neighbors < strong || outer.neighbors > std::max(strong, inner->neighbors);
            if (inside && weaker && &*inner != &outer) dropped[inner - groups.begin()] = true;
        }
    }

    std::vector<Detection> kept;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        if (!dropped[index]) kept.push_back(groups[index]);
    }
    return kept;
}

}  // namespace

std::vector<Detection> group_boxes(const std::vector<Detection>& boxes, int min_neighbors) {
    return drop_nested(Clusters{boxes}.means(min_neighbors));
}

}  // namespace tandem::haar
