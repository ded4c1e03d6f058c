#include "plate.hpp"

using tandem::Index;

namespace {

struct Spread {
    Index width;
    Index height;

    TANDEM_KERNEL void operator()(tandem::Item<2> at, tandem::View<const float> in, tandem::View<float> out) const {
        const Index x = at[0];
        const Index y = at[1];
        const bool is_edge = x == 0 || y == 0 || x == width - 1 || y == height - 1;
        out[at] = is_edge ? in[at] : (in(x - 1, y) + in(x + 1, y) + in(x, y - 1) + in(x, y + 1)) / 4;
    }
};

}  // namespace

Strip::Strip(tandem::Runtime& runtime, Index width, Index own_rows)
    : queue_(runtime), now_(runtime, {width, own_rows + 2}), next_(runtime, {width, own_rows + 2}) {}

void Strip::step() {
    const Spread spread{now_.shape()[0], now_.shape()[1]};
    queue_.dispatch(tandem::Grid{spread.width, spread.height}, spread, reads(now_, tandem::halo(1)),
                    overwrites(next_, tandem::each));
    std::swap(now_, next_);
}
