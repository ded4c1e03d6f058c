// Programs whose kernels do little with each element.

#include "data.hpp"
#include "programs.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace programs {
namespace {

using namespace tandem;

struct Average {
    TANDEM_KERNEL void operator()(Item<2> at, View<const float> in, View<float> out) const {
        const Index x = at[0], y = at[1];
        const bool is_inside = x > 0 && y > 0 && x + 1 < in.extent(0) && y + 1 < in.extent(1);
        out[at] = is_inside ? (in(x - 1, y) + in(x + 1, y) + in(x, y - 1) + in(x, y + 1)) / 4 : in[at];
    }
};

/// How much of a column's excess is still in it: the chance that a random walk on the grid ends in its first column.
double share_left_after(int steps) {
    double share = 1;
    for (int step = 1; step <= steps; ++step) share *= 1 - 0.5 / step;
    return share;
}

/// A plate with one hot column, which crosses every border between devices.
bool relax_plate(Index side, int steps) {
    constexpr float background = 1, excess = 1024;
    const auto hot_cell = [side](Index y) { return y * side + side / 2; };
    Runtime runtime{runtime_options()};
    Queue queue{runtime};
    Buffer<float> plate{runtime, {side, side}, background}, next{runtime, {side, side}};
    HostAccess<float> start = plate.write();
    for (Index y = 0; y < side; ++y) start[hot_cell(y)] += excess;
    start.release();

    for (int step = 0; step < steps; ++step) {
        queue.dispatch(Grid{side, side}, Average{}, reads(plate, halo(1)), overwrites(next, each));
        std::swap(plate, next);
    }

    constexpr Index margin = 256;  // The fixed edges keep the rows near them warmer.
    const double expected = background + excess * share_left_after(steps);
    const HostAccess<const float> result = plate.read();
    return holds_at_samples(side - 2 * margin,
                            [&](Index y) { return is_close(result[hot_cell(margin + y)], expected, 1e-3); });
}

/// A template, so that each factor makes a kernel of another type.
template <int Factor>
struct AddMultiple {
    TANDEM_KERNEL void operator()(Item<1> i, View<const float> x, View<float> y) const { y[i] += Factor * x[i]; }
};

bool is_filled_with(const Buffer<float>& buffer, float expected) {
    const HostAccess<const float> values = buffer.read();
    return holds_at_samples(values.size(), [&](Index i) { return values[i] == expected; });
}

struct Draw {
    TANDEM_KERNEL void operator()(Item<1> i, View<std::uint32_t> states) const {
        states[i] = scrambled(states[i] + static_cast<std::uint32_t>(i[0]));
    }
};

struct Tally {
    TANDEM_KERNEL void operator()(Item<1> i, View<const std::uint32_t> states, View<std::uint32_t> sums) const {
        sums[i] += states[i];
    }
};

std::uint32_t sum_of_draws(Index i, int steps) {
    std::uint32_t state = 0, sum = 0;
    for (int step = 0; step < steps; ++step) {
        state = scrambled(state + static_cast<std::uint32_t>(i));
        sum += state;
    }
    return sum;
}

Buffer<std::uint32_t> start_chain(Queue& queue, Index size, int steps) {
    Buffer<std::uint32_t> states{queue, size}, sums{queue, size};
    for (int step = 0; step < steps; ++step) {
        queue.dispatch(Grid{size}, Draw{}, updates(states, each));
        queue.dispatch(Grid{size}, Tally{}, reads(states, each), updates(sums, each));
    }
    return sums;
}

}  // namespace

bool jacobi() {
    return relax_plate(4096, 2000);
}

/// Its two buffers of 256 MiB are too big for a GPU with a cap, such as `gpu0:capacity=256M`.
bool too_big() {
    return relax_plate(8192, 100);
}

bool saxpy() {
    constexpr Index size = 100'000'000;
    Runtime runtime{runtime_options()};
    Queue queue{runtime};
    Buffer<float> x{runtime, size, 1.0f}, y{runtime, size, 2.0f};
    queue.dispatch(Grid{size}, AddMultiple<3>{}, reads(x, each), updates(y, each));
    return is_filled_with(y, 5);
}

bool three_kernels() {
    constexpr Index size = 1 << 25;
    constexpr int rounds = 1000;
    Runtime runtime{runtime_options()};
    Queue queue{runtime};
    Buffer<float> x{runtime, size, 1.0f}, y{runtime, size, 0.0f};
    const auto add = [&](auto kernel) { return queue.dispatch(Grid{size}, kernel, reads(x, each), updates(y, each)); };
    for (int round = 0; round < rounds; ++round) {
        add(AddMultiple<1>{});
        add(AddMultiple<2>{});
        add(AddMultiple<3>{}).wait();
    }
    return is_filled_with(y, (1 + 2 + 3) * rounds);
}

bool independent() {
    constexpr int chains = 8, steps = 500;
    constexpr Index smallest = 1 << 18;
    Runtime runtime{runtime_options()};
    Queue queue{runtime};
    std::vector<Buffer<std::uint32_t>> results;
    results.reserve(chains);
    for (int chain = 1; chain <= chains; ++chain) results.push_back(start_chain(queue, chain * smallest, steps));

    return std::ranges::all_of(results, [](const Buffer<std::uint32_t>& result) {
        const HostAccess<const std::uint32_t> sums = result.read();
        const auto is_right = [&](Index i) { return sums[i] == sum_of_draws(i, steps); };
        return holds_at_samples(sums.size(), is_right, sample_count / chains);
    });
}

}  // namespace programs
