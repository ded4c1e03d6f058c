#include "diffusion.hpp"

#include <algorithm>
#include <utility>

namespace heat {

using namespace tandem;

/// It has no test for an edge: the grid or the halo sees to those.
struct Diffuse {
    TANDEM_KERNEL void operator()(Item<3> at, View<const float> in, View<float> out) const {
        const Index x = at[0], y = at[1], z = at[2];
        const float around =
            in(x - 1, y, z) + in(x + 1, y, z) + in(x, y - 1, z) + in(x, y + 1, z) + in(x, y, z - 1) + in(x, y, z + 1);
        out[at] = in[at] + rate * (around - 6 * in[at]);
    }
};

Diffusion::Diffusion(Runtime& runtime, const std::vector<float>& field, Extent extent, Boundary boundary)
    : queue_(runtime),
      boundary_(boundary),
      current_(runtime, {extent.width, extent.height, extent.depth}),
      next_(runtime, current_.shape()) {
    std::ranges::copy(field, current_.overwrite().begin());
    std::ranges::copy(field, next_.overwrite().begin());
}

void Diffusion::run(int steps) {
    const Shape shape = current_.shape();
    const Grid all{shape[0], shape[1], shape[2]};
    const Grid interior = Grid{shape[0] - 2, shape[1] - 2, shape[2] - 2}.from(1, 1, 1);
    for (int step = 0; step < steps; ++step) {
        if (boundary_ == Boundary::periodic) {
            queue_.dispatch(all, Diffuse{}, reads(current_, halo(1).periodic()), overwrites(next_, each));
        } else {
            queue_.dispatch(interior, Diffuse{}, reads(current_, halo(1)), overwrites(next_, each));
        }
        std::swap(current_, next_);
    }
    queue_.wait();
}

std::vector<float> Diffusion::field() const {
    const HostAccess<const float> values = current_.read();
    return {values.begin(), values.end()};
}

}  // namespace heat
