#include "with_openmp.hpp"

#include <algorithm>
#include <new>
#include <utility>

namespace tandem::bench {
namespace {

using namespace heat;

constexpr std::align_val_t cache_line{64};
/// Three planes of such a band fit a core's second-level cache, so a step fetches a cell once.
constexpr int rows_per_band = 32;

struct FreeCells {
    void operator()(float* cells) const { operator delete[](cells, cache_line); }
};
using Cells = std::unique_ptr<float[], FreeCells>;

/// Shares the rows among the threads of a parallel region, alike in each call, and ends in a barrier.
template <class Function>
void for_own_rows(Extent extent, Function function) {
#pragma omp for collapse(2) schedule(static)
    for (int first = 0; first < extent.height; first += rows_per_band) {
        for (int z = 0; z < extent.depth; ++z) {
            for (int y = first; y < std::min(first + rows_per_band, extent.height); ++y) function(y, z);
        }
    }
}

#ifdef __x86_64__
__attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#endif
void diffuse_row(const float* in, float* out, Extent extent, int y, int z, bool wraps) {
    const auto start = [&](int row, int plane) { return extent.width * (row + extent.height * plane); };
    const float* own = in + start(y, z);
    const float* north = in + start(y == 0 ? extent.height - 1 : y - 1, z);
    const float* south = in + start(y == extent.height - 1 ? 0 : y + 1, z);
    const float* below = in + start(y, z == 0 ? extent.depth - 1 : z - 1);
    const float* above = in + start(y, z == extent.depth - 1 ? 0 : z + 1);
    float* result = out + start(y, z);
    const auto diffuse = [=](int x, int west, int east) {
        result[x] = own[x] + rate * (own[west] + own[east] + north[x] + south[x] + below[x] + above[x] - 6 * own[x]);
    };
    const int last = extent.width - 1;
    if (wraps) diffuse(0, last, std::min(1, last));
#pragma omp simd
    for (int x = 1; x < last; ++x) diffuse(x, x - 1, x + 1);
    if (wraps) diffuse(last, std::max(last - 1, 0), 0);
}

}  // namespace

struct HeatWithOpenMp::State {
    Extent extent;
    bool wraps;
    Cells current{new (cache_line) float[extent.cells()]};
    Cells next{new (cache_line) float[extent.cells()]};
};

HeatWithOpenMp::HeatWithOpenMp(const std::vector<float>& field, Extent extent, Boundary boundary)
    : state_{new State{extent, boundary == Boundary::periodic}} {
#pragma omp parallel
    for_own_rows(extent, [&](int y, int z) {
        const int start = extent.width * (y + extent.height * z);
        std::copy_n(&field[start], extent.width, &state_->current[start]);
        std::copy_n(&field[start], extent.width, &state_->next[start]);
    });
}

HeatWithOpenMp::~HeatWithOpenMp() = default;

void HeatWithOpenMp::run(int steps) {
    const Extent extent = state_->extent;
    const bool wraps = state_->wraps;
    float* in = state_->current.get();
    float* out = state_->next.get();
#pragma omp parallel firstprivate(in, out)
    for (int step = 0; step < steps; ++step) {
        for_own_rows(extent, [&](int y, int z) {
            if (wraps || (y > 0 && y < extent.height - 1 && z > 0 && z < extent.depth - 1))
                diffuse_row(in, out, extent, y, z, wraps);
        });
        std::swap(in, out);
    }
    if (steps % 2 == 1) std::swap(state_->current, state_->next);
}

std::vector<float> HeatWithOpenMp::field() const {
    return {state_->current.get(), state_->current.get() + state_->extent.cells()};
}

}  // namespace tandem::bench
