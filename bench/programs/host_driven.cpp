// Programs in which the host waits for each kernel, so that the runtime never sees what comes next.

#include "data.hpp"
#include "programs.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace programs {
namespace {

using namespace tandem;

/// A step towards the balance between a cell's source, its losses and its neighbours.
template <class Field>
TANDEM_INLINE float balanced(const Field& field, Index x, Index y, float source) {
    constexpr float loss = 0.005f;
    const float around = field(x - 1, y) + field(x + 1, y) + field(x, y - 1) + field(x, y + 1);
    return (1 - loss) / 4 * around + loss * source;
}

struct PlaceSources {
    TANDEM_KERNEL void operator()(Item<2> at, View<float> sources) const {
        sources[at] = noise(at[1] * sources.extent(0) + at[0]);
    }
};

struct Balance {
    TANDEM_KERNEL void operator()(Item<2> at, View<const float> sources, View<const float> in, View<float> out,
                                  Reducer<float, Maximum> change) const {
        const float value = balanced(in, at[0], at[1], sources[at]);
        out[at] = value;
        change.add(std::abs(value - in[at]));
    }
};

bool is_in_balance(const Buffer<float>& result, float tolerance) {
    const Index side = result.shape()[0], inner_side = side - 2;
    const HostAccess<const float> values = result.read();
    const auto field = [&](Index x, Index y) { return values[y * side + x]; };
    return holds_at_samples(inner_side * inner_side, [&](Index i) {
        const Index x = 1 + i % inner_side, y = 1 + i / inner_side;
        return is_close(field(x, y), balanced(field, x, y, noise(y * side + x)), tolerance);
    });
}

struct AddSquare {
    TANDEM_KERNEL void operator()(Item<1> i, View<const float> values, View<float> sums) const {
        sums[i] += values[i] * values[i];
    }
};

/// As in a library whose callers know nothing of buffers.
void add_squares(Runtime& runtime, const std::vector<float>& values, std::vector<float>& sums) {
    const auto in = Buffer<const float>::wrap(runtime, values);
    auto out = Buffer<float>::wrap(runtime, sums);
    Queue queue{runtime};
    queue.dispatch(Grid{in.size()}, AddSquare{}, reads(in, each), updates(out, each)).wait();
}

struct Series {
    std::vector<float> values;
    std::vector<float> sums;
    int calls = 0;
};

/// Its values are small whole numbers, so that their sums are exact.
Series series_of(Index size) {
    Series series{std::vector<float>(size), std::vector<float>(size)};
    for (Index i = 0; i < size; ++i) series.values[i] = 1 + i % 16;
    return series;
}

bool has_right_sums(const Series& series) {
    return holds_at_samples(std::ssize(series.sums), [&](Index i) {
        return series.sums[i] == series.calls * series.values[i] * series.values[i];
    });
}

}  // namespace

bool host_step() {
    constexpr Index side = 2048;
    constexpr int most_steps = 5000;
    constexpr float tolerance = 1e-6f;
    Runtime runtime{runtime_options()};
    Queue queue{runtime};
    Buffer<float> sources{runtime, {side, side}}, field{runtime, {side, side}}, next{runtime, {side, side}};
    Buffer<float> change{runtime, 1};
    queue.dispatch(Grid{side, side}, PlaceSources{}, overwrites(sources, each));
    for (int step = 0; step < most_steps; ++step) {
        queue.dispatch(Grid{side - 2, side - 2}.from(1, 1), Balance{}, reads(sources, each), reads(field, halo(1)),
                       overwrites(next, each), reduces(change, Maximum{}));
        std::swap(field, next);
        if (change.read()[0] <= tolerance) return is_in_balance(field, 2 * tolerance);
    }
    return false;
}

bool changing_sizes() {
    constexpr int calls = 2000;
    std::vector<Series> all_series;
    for (Index size = 2000; size < 2'500'000; size = size * 8 / 5) all_series.push_back(series_of(size));
    Runtime runtime{runtime_options()};
    for (int call = 0; call < calls; ++call) {
        Series& series = all_series[scrambled(call) % all_series.size()];
        add_squares(runtime, series.values, series.sums);
        ++series.calls;
    }
    return std::ranges::all_of(all_series, has_right_sums);
}

}  // namespace programs
