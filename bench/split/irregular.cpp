// Samples whose items are heavy, uneven or follow pointers.

#include "program.hpp"

#include <algorithm>
#include <cmath>
#include <memory_resource>

namespace tandem::bench {

struct Body {
    float position[3];
    float mass;
};

/// The squared distance, softened so that a body's pull on itself stays finite.
TANDEM_INLINE float distance_squared(const Body& one, const Body& other) {
    float sum = 1e-3F;
    for (int axis = 0; axis < 3; ++axis) {
        const float offset = one.position[axis] - other.position[axis];
        sum += offset * offset;
    }
    return sum;
}

struct AllPairsPotential {
    TANDEM_KERNEL void operator()(Item<1> i, View<const Body> bodies, View<float> potentials) const {
        const Body own = bodies[i];
        float sum = 0;
        for (const Body& other : bodies) sum += other.mass / sqrtf(distance_squared(own, other));
        potentials[i] = sum;
    }
};

/// A cell of an octree, threaded so that a walk needs no stack.
struct Cell {
    Body centre;
    float width_squared;
    const Cell* first_child;
    /// Where the walk goes on once this cell is dealt with.
    const Cell* next;
};

struct TreePotential {
    static constexpr float opening_angle_squared = 0.25F;
    const Cell* root;

    TANDEM_KERNEL void operator()(Item<1> i, View<const Body> bodies, View<float> potentials) const {
        const Body own = bodies[i];
        float sum = 0;
        for (const Cell* cell = root; cell != nullptr;) {
            const float squared = distance_squared(own, cell->centre);
            const bool opens = cell->first_child != nullptr && cell->width_squared > opening_angle_squared * squared;
            if (!opens) sum += cell->centre.mass / sqrtf(squared);
            cell = opens ? cell->first_child : cell->next;
        }
        potentials[i] = sum;
    }
};

struct Entry {
    int column;
    float value;
};

struct SparseProduct {
    TANDEM_KERNEL void operator()(Item<1> row, View<const int> starts, View<const Entry> entries, View<const float> x,
                                  View<float> y) const {
        float sum = 0;
        for (int at = starts[row]; at < starts[row[0] + 1]; ++at) sum += entries[at].value * x[entries[at].column];
        y[row] = sum;
    }
};

namespace {

class Bodies : public FloatProgram {
public:
    void prepare() override {
        bodies.write();
        spoil_output();
    }

protected:
    Bodies(Runtime& runtime, Index count) : FloatProgram(runtime, count), bodies(runtime, count) {
        const std::vector<float> values = random_floats(3 * count);
        const HostAccess<Body> all = bodies.overwrite();
        for (Index i = 0; i < count; ++i) all[i] = {{values[3 * i], values[3 * i + 1], values[3 * i + 2]}, 1};
    }

    Buffer<Body> bodies;
};

class NBody final : public Bodies {
public:
    NBody(Runtime& runtime, Index count) : Bodies(runtime, count) {}

    void run() override {
        queue().dispatch(Grid{bodies.size()}, AllPairsPotential{}, reads(bodies), overwrites(output(), each));
        output().read();
    }
};

/// One tree, in zero-copy memory, is walked by every device. Building it is not timed.
class BarnesHut final : public Bodies {
public:
    BarnesHut(Runtime& runtime, Index count) : Bodies(runtime, count), memory_(runtime) {
        const HostAccess<Body> all = bodies.write();
        root_ = build(all.span(), {{0.5F, 0.5F, 0.5F}, 0}, 1, nullptr);
    }

    void run() override {
        queue().dispatch(Grid{bodies.size()}, TreePotential{root_}, reads(bodies, each), overwrites(output(), each));
        output().read();
    }

private:
    /// Also sorts the bodies by cell, so that neighbouring items walk alike.
    const Cell* build(std::span<Body> inside, const Body& middle, float width, const Cell* next) {
        if (inside.empty()) return next;
        Cell* cell =
            std::pmr::polymorphic_allocator<>{&memory_}.new_object<Cell>(Cell{{}, width * width, nullptr, next});
        cell->centre.mass = static_cast<float>(inside.size());
        for (const Body& body : inside) {
            for (int axis = 0; axis < 3; ++axis) cell->centre.position[axis] += body.position[axis] / cell->centre.mass;
        }
        if (inside.size() == 1 || width < 1e-6F) return cell;

        const auto octant_of = [&](const Body& body) {
            int octant = 0;
            for (int axis = 0; axis < 3; ++axis)
                octant |= static_cast<int>(body.position[axis] >= middle.position[axis]) << axis;
            return octant;
        };
        std::ranges::sort(inside, {}, octant_of);
        for (int octant = 7; octant >= 0; --octant) {
            Body inner = middle;
            for (int axis = 0; axis < 3; ++axis)
                inner.position[axis] += ((octant >> axis & 1) != 0 ? width : -width) / 4;
            const auto first = std::ranges::lower_bound(inside, octant, {}, octant_of);
            next = build({first, inside.end()}, inner, width / 2, next);
            inside = {inside.begin(), first};
        }
        cell->first_child = next;
        return cell;
    }

    ZeroCopyResource memory_;
    const Cell* root_ = nullptr;
};

/// The first rows are a hundred times as long as the last.
class SkewedMatrix final : public FloatProgram {
public:
    SkewedMatrix(Runtime& runtime, Index size)
        : FloatProgram(runtime, size), x_(runtime, random_floats(size)), row_starts_{0} {
        std::mt19937 random{2};
        std::vector<Entry> entries;
        for (Index row = 0; row < size; ++row) {
            const Index length = 2 + 200 * size / (size + 200 * row);
            for (Index entry = 0; entry < length; ++entry) entries.push_back({static_cast<int>(random() % size), 0.5F});
            row_starts_.push_back(static_cast<int>(entries.size()));
        }
        starts_ = {runtime, row_starts_};
        entries_ = {runtime, entries};
    }

    void prepare() override {
        starts_.write();
        entries_.write();
        x_.write();
        spoil_output();
    }

    void run() override {
        const auto own_entries = [starts = row_starts_.data()](const Chunk& chunk) {
            return Range{starts[chunk[0].first], starts[chunk[0].last]};
        };
        queue().dispatch(Grid{x_.size()}, SparseProduct{}, reads(starts_, halo(1)), reads(entries_, own_entries),
                         reads(x_), overwrites(output(), each));
        output().read();
    }

private:
    Buffer<float> x_;
    std::vector<int> row_starts_;
    Buffer<int> starts_;
    Buffer<Entry> entries_;
};

template <class Program>
Sample counted(const std::string& name, Index count) {
    return sample<Program>(name + " n=" + std::to_string(count), count);
}

}  // namespace

std::vector<Sample> irregular_samples(int scale) {
    return {counted<NBody>("N-body", 1000), counted<NBody>("N-body", 16'384 / scale),
            counted<SkewedMatrix>("sparse product", 1000),
            counted<SkewedMatrix>("sparse product", 2'000'000 / scale / scale),
            counted<BarnesHut>("Barnes-Hut", 32'768 / scale)};
}

}  // namespace tandem::bench
