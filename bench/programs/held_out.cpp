// Programs that the scheduler's constants were not chosen on. A change that is made for one of them needs a new one
// here.

#include "data.hpp"
#include "programs.hpp"

#include <tandem/runtime/pipeline_builder.hpp>

#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

namespace programs {
namespace {

using namespace tandem;

struct Star {
    float position[3];
    float velocity[3];
};

constexpr float time_step = 1e-4f;

struct Accelerate {
    TANDEM_KERNEL void operator()(Item<1> i, View<const Star> stars, View<Star> moved) const {
        Star own = stars[i];
        for (const Star& other : stars) {
            float offset[3], squared = 0.01f;
            for (int axis = 0; axis < 3; ++axis) {
                offset[axis] = other.position[axis] - own.position[axis];
                squared += offset[axis] * offset[axis];
            }
            const float pull = time_step / (squared * sqrtf(squared));
            for (int axis = 0; axis < 3; ++axis) own.velocity[axis] += pull * offset[axis];
        }
        for (int axis = 0; axis < 3; ++axis) own.position[axis] += time_step * own.velocity[axis];
        moved[i] = own;
    }
};

constexpr double interest = 0.02, volatility = 0.3;

/// Black and Scholes's price of a call on a share that costs 1.
TANDEM_INLINE double call_price(double strike, double years) {
    const auto normal = [](double x) { return 0.5 * erfc(-x / std::numbers::sqrt2); };
    const double spread = volatility * sqrt(years);
    const double upper = (interest * years - log(strike)) / spread + spread / 2;
    return normal(upper) - strike * exp(-interest * years) * normal(upper - spread);
}

struct Price {
    TANDEM_KERNEL void operator()(Item<1> i, View<const double> strikes, View<const double> years,
                                  View<double> prices) const {
        prices[i] = call_price(strikes[i], years[i]);
    }
};

struct PlaceGliders {
    TANDEM_KERNEL void operator()(Item<2> at, View<std::uint8_t> cells) const {
        const Index x = at[0] % 8, y = at[1] % 8;
        cells[at] = (y == 0 && x == 1) || (y == 1 && x == 2) || (y == 2 && x < 3);
    }
};

struct Live {
    template <class Cells>
    TANDEM_KERNEL void operator()(Item<2> at, Cells cells, View<std::uint8_t> next) const {
        const Index x = at[0], y = at[1];
        int block = 0;
        for (Index row = y - 1; row <= y + 1; ++row) block += cells(x - 1, row) + cells(x, row) + cells(x + 1, row);
        next[at] = block == 3 || (block == 4 && cells(x, y) != 0);
    }
};

struct CountCells {
    TANDEM_KERNEL void operator()(Item<2> at, View<const std::uint8_t> cells, Reducer<int> alive) const {
        alive.add(cells[at]);
    }
};

constexpr Index links_each = 12;
constexpr float damping = 0.85f;

struct Link {
    Index pages;
    TANDEM_KERNEL void operator()(Item<1> i, View<int> links) const {
        links[i] = static_cast<int>(noise(i[0]) * noise(i[0]) * static_cast<float>(pages - 1));
    }
};

template <class Links, class Ranks>
TANDEM_INLINE float rank_of(Index page, const Links& links, const Ranks& ranks) {
    float sum = 0;
    for (Index link = page * links_each; link < (page + 1) * links_each; ++link) sum += ranks[links[link]];
    return (1 - damping) * noise(page) + damping * sum / links_each;
}

struct Rank {
    TANDEM_KERNEL void operator()(Item<1> page, View<const int> links, View<const float> ranks, View<float> next,
                                  Reducer<float, Maximum> change) const {
        next[page] = rank_of(page[0], links, ranks);
        change.add(std::abs(next[page] - ranks[page]));
    }
};

constexpr int partials = 48;

/// A sample of a note, with its overtones.
TANDEM_INLINE float tone_at(float phase) {
    float sum = 0;
    for (int partial = 1; partial <= partials; ++partial) sum += sinf(phase * partial) / partial;
    return sum;
}

struct Synthesise {
    TANDEM_KERNEL void operator()(Item<1> i, View<float> samples) const { samples[i] = tone_at(samples[i]); }
};

}  // namespace

bool stars() {
    constexpr Index count = 16'384;
    constexpr int steps = 40;
    std::vector<Star> start(count);
    for (Index i = 0; i < count; ++i) start[i] = {{noise(3 * i), noise(3 * i + 1), noise(3 * i + 2)}, {}};
    Runtime runtime{runtime_options()};
    Queue queue{runtime};
    Buffer<Star> now{runtime, start}, next{runtime, count};
    for (int step = 0; step < steps; ++step) {
        queue.dispatch(Grid{count}, Accelerate{}, reads(now), overwrites(next, each));
        std::swap(now, next);
    }
    double momentum = 0, speeds = 0;
    for (const Star& star : now.read()) momentum += star.velocity[0], speeds += std::abs(star.velocity[0]);
    return speeds > count && is_close(momentum, 0, 1e-4 * speeds);
}

bool options() {
    constexpr Index count = 1 << 24;
    std::vector<double> strikes(count), years(count), prices(count);
    for (Index i = 0; i < count; ++i) strikes[i] = 0.5 + noise(2 * i), years[i] = 0.25 + noise(2 * i + 1);
    {
        Runtime runtime{runtime_options()};
        auto result = Buffer<double>::wrap(runtime, prices);
        Queue{runtime}.dispatch(Grid{count}, Price{}, reads(Buffer<const double>::wrap(runtime, strikes), each),
                                reads(Buffer<const double>::wrap(runtime, years), each), overwrites(result, each));
    }
    return holds_at_samples(count,
                            [&](Index i) { return is_close(prices[i], call_price(strikes[i], years[i]), 1e-9); });
}

bool life() {
    constexpr Index side = 4096, cells_of_gliders = 5 * (side / 8) * (side / 8);
    constexpr int generations = 3000, generations_per_count = 100;
    Runtime runtime{runtime_options()};
    Queue queue{runtime};
    Buffer<std::uint8_t> cells{runtime, {side, side}}, next{runtime, {side, side}};
    Buffer<int> alive{runtime, 1};
    queue.dispatch(Grid{side, side}, PlaceGliders{}, overwrites(cells, each));
    for (int generation = 1; generation <= generations; ++generation) {
        queue.dispatch(Grid{side, side}, Live{}, reads(cells, halo(1).periodic()), overwrites(next, each));
        std::swap(cells, next);
        if (generation % generations_per_count != 0) continue;
        queue.dispatch(Grid{side, side}, CountCells{}, reads(cells, each), reduces(alive));
        if (alive.read()[0] != cells_of_gliders) return false;
    }
    return true;
}

bool page_rank() {
    constexpr Index pages = 1 << 22;
    constexpr int most_steps = 500;
    constexpr float tolerance = 1e-6f;
    Runtime runtime{runtime_options()};
    Queue queue{runtime};
    Buffer<int> links{runtime, pages * links_each};
    Buffer<float> ranks{runtime, pages}, next{runtime, pages}, change{runtime, 1};
    queue.dispatch(Grid{links.size()}, Link{pages}, overwrites(links, each));
    const auto own_links = [](const Chunk& chunk) { return chunk.slices.scaled(links_each); };
    for (int step = 0; step < most_steps; ++step) {
        queue.dispatch(Grid{pages}, Rank{}, reads(links, own_links), reads(ranks), overwrites(next, each),
                       reduces(change, Maximum{}));
        std::swap(ranks, next);
        if (change.read()[0] <= tolerance) break;
    }
    const HostAccess<const int> all_links = links.read();
    const HostAccess<const float> result = ranks.read();
    return holds_at_samples(pages, [&](Index page) {
        return is_close(result[page], rank_of(page, all_links.data(), result.data()), 2 * tolerance);
    });
}

/// Its queue is never empty, and never long.
bool stream() {
    constexpr int blocks = 400;
    constexpr Index block_size = 1 << 17;
    const auto phase_at = [](Index block, Index i) { return noise(block * block_size + i); };
    Runtime runtime{runtime_options()};
    const auto fill = [&](int block) {
        Buffer<float> samples{runtime, block_size};
        HostAccess<float> phases = samples.overwrite();
        for (Index i = 0; i < block_size; ++i) phases[i] = phase_at(block, i);
        return samples;
    };
    const auto synthesise = [](Buffer<float> samples, Queue& queue) {
        queue.dispatch(Grid{block_size}, Synthesise{}, updates(samples, each));
        return samples;
    };
    int right_blocks = 0;
    const auto check = [&](Outcome<Buffer<float>> block) {
        const HostAccess<const float> samples = block.value().read();
        const auto is_right = [&](Index i) { return is_close(samples[i], tone_at(phase_at(block.index(), i)), 1e-4); };
        right_blocks += holds_at_samples(block_size, is_right, 10) ? 1 : 0;
    };
    auto pipeline = make_pipeline<int>(runtime).parallel(fill).parallel(synthesise).into(check);
    for (int block = 0; block < blocks; ++block) pipeline.push(block);
    pipeline.wait();
    return right_blocks == blocks;
}

}  // namespace programs
