// Samples over two-dimensional grids.

#include "program.hpp"
#include "tiled_product.hpp"

#include <algorithm>

namespace tandem::bench {

/// The rows of the lower half cost many times those of the upper.
struct MandelbrotDwell {
    static constexpr int max_dwell = 512;
    double step;

    TANDEM_KERNEL void operator()(Item<2> pixel, View<float> inside) const {
        const double re = -2 + static_cast<double>(pixel[0]) * step;
        const double im = -2 + static_cast<double>(pixel[1]) * step;
        double x = 0;
        double y = 0;
        int dwell = 0;
        for (; dwell < max_dwell && x * x + y * y < 4; ++dwell) {
            const double next_x = x * x - y * y + re;
            y = 2 * x * y + im;
            x = next_x;
        }
        inside[pixel] = static_cast<float>(dwell);
    }
};

struct JacobiStep {
    TANDEM_KERNEL void operator()(Item<2> cell, View<const float> in, View<float> out) const {
        const Index x = cell[0];
        const Index y = cell[1];
        const bool is_edge = x == 0 || y == 0 || x + 1 == in.extent(0) || y + 1 == in.extent(1);
        out[cell] = is_edge ? in[cell] : (in(x - 1, y) + in(x + 1, y) + in(x, y - 1) + in(x, y + 1)) / 4;
    }

    void cpu(const Chunk& chunk, View<const float> in, View<float> out) const {
        const Index width = in.extent(0);
        for (Index y = chunk[1].first; y < chunk[1].last; ++y) {
            const float* from = &in(0, y);
            float* __restrict to = &out(0, y);
            if (y == 0 || y + 1 == in.extent(1)) {
                std::copy_n(from, width, to);
                continue;
            }
            to[0] = from[0];
            for (Index x = 1; x + 1 < width; ++x)
                to[x] = (from[x - 1] + from[x + 1] + from[x - width] + from[x + width]) / 4;
            to[width - 1] = from[width - 1];
        }
    }
};

struct MatrixProduct : TiledProduct<float, 16> {
    void cpu(const Chunk& chunk, View<const float> a, View<const float> b, View<float> c) const {
        const Index side = a.extent(0);
        std::fill_n(&c(0, chunk[1].first), chunk.size(), 0.0F);
        for (Index first = chunk[1].first; first < chunk[1].last; first += tile) {
            for (Index k = 0; k < side; ++k) {
                const float* __restrict row_b = &b(0, k);
                for (Index y = first; y < first + tile; ++y) {
                    float* __restrict row_c = &c(0, y);
                    const float factor = a(k, y);
                    for (Index x = 0; x < side; ++x) row_c[x] += factor * row_b[x];
                }
            }
        }
    }
};

struct CopyRow {
    Index row;

    TANDEM_KERNEL void operator()(Item<1> x, View<const float> matrix, View<float> copy) const {
        copy[x] = matrix(x[0], row);
    }
};

/// One step of Floyd and Warshall's algorithm. The row and the column of `via` do not change in it.
struct ShortenPaths {
    Index via;

    TANDEM_KERNEL void operator()(Item<2> pair, View<const float> from_via, View<float> distances) const {
        const float detour = distances(via, pair[1]) + from_via[pair[0]];
        if (detour < distances[pair]) distances[pair] = detour;
    }

    void cpu(const Chunk& chunk, View<const float> from_via, View<float> distances) const {
        for (Index y = chunk[1].first; y < chunk[1].last; ++y) {
            float* __restrict row = &distances(0, y);
            const float to_via = row[via];
            for (Index x = 0; x < from_via.size(); ++x) row[x] = std::min(row[x], to_via + from_via.data()[x]);
        }
    }
};

namespace {

class Mandelbrot final : public FloatProgram {
public:
    Mandelbrot(Runtime& runtime, Index side) : FloatProgram(runtime, {side, side}), side_(side) {}

    void prepare() override { spoil_output(); }

    void run() override {
        queue().dispatch(Grid{side_, side_}, MandelbrotDwell{2.5 / static_cast<double>(side_)},
                         overwrites(output(), each));
        output().read();
    }

private:
    Index side_;
};

/// A square matrix that is worked on in place, and reset for each run.
class InPlace : public FloatProgram {
public:
    void prepare() override { std::ranges::copy(initial_, output().overwrite().data()); }

protected:
    InPlace(Runtime& runtime, Index side)
        : FloatProgram(runtime, {side, side}), grid(side, side), initial_(random_floats(side * side)) {}

    const Grid<2> grid;

private:
    std::vector<float> initial_;
};

class Jacobi final : public InPlace {
public:
    Jacobi(Runtime& runtime, Index side) : InPlace(runtime, side), other_(runtime, {side, side}) {}

    void run() override {
        constexpr int steps = 20;
        for (int step = 0; step < steps; step += 2) {
            queue().dispatch(grid, JacobiStep{}, reads(output(), halo(1)), overwrites(other_, each));
            queue().dispatch(grid, JacobiStep{}, reads(other_, halo(1)), overwrites(output(), each));
        }
        output().read();
    }

private:
    Buffer<float> other_;
};

class ShortestPaths final : public InPlace {
public:
    ShortestPaths(Runtime& runtime, Index side) : InPlace(runtime, side), row_(runtime, side) {}

    void run() override {
        const Index side = row_.size();
        for (Index via = 0; via < side; ++via) {
            queue().dispatch(Grid{side}, CopyRow{via}, reads(output(), Range{via, via + 1}.scaled(side)),
                             overwrites(row_));
            queue().dispatch(grid, ShortenPaths{via}, reads(row_), updates(output(), each));
        }
        output().read();
    }

private:
    Buffer<float> row_;
};

class Product final : public FloatProgram {
public:
    Product(Runtime& runtime, Index side)
        : FloatProgram(runtime, {side, side}), a_(runtime, {side, side}), b_(runtime, {side, side}) {
        const std::vector<float> values = random_floats(side * side);
        std::ranges::copy(values, a_.overwrite().data());
        std::ranges::reverse_copy(values, b_.overwrite().data());
    }

    void prepare() override {
        a_.write();
        b_.write();
        spoil_output();
    }

    void run() override {
        constexpr int tile = MatrixProduct::tile;
        const Index side = a_.shape()[0];
        queue().dispatch(Grid{side, side}.workgroup(tile, tile).scratch(sizeof(float) * 2 * tile * tile),
                         MatrixProduct{}, reads(a_, rows), reads(b_), overwrites(output(), each));
        output().read();
    }

private:
    Buffer<float> a_;
    Buffer<float> b_;
};

template <class Program>
Sample square(const std::string& name, Index side) {
    return sample<Program>(name + " " + std::to_string(side) + "^2", side);
}

}  // namespace

std::vector<Sample> grid_samples(int scale) {
    return {square<Mandelbrot>("Mandelbrot", 32),
            square<Mandelbrot>("Mandelbrot", 2048 / scale),
            square<Jacobi>("Jacobi", 32),
            square<Jacobi>("Jacobi", 2048 / scale),
            square<Product>("matrix product", 32),
            square<Product>("matrix product", 1024 / scale),
            square<ShortestPaths>("shortest paths", 512 / scale)};
}

}  // namespace tandem::bench
