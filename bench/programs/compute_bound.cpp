// Programs whose time goes into arithmetic.

#include "data.hpp"
#include "programs.hpp"

#include <numbers>
#include <vector>

namespace programs {
namespace {

using namespace tandem;

TANDEM_INLINE int dwell_at(Index column, Index row, Index side) {
    constexpr int most_steps = 2000;
    const float first_real = 3.0f * column / side - 2, first_imaginary = 3.0f * row / side - 1.5f;
    float real = 0, imaginary = 0;
    int steps = 0;
    while (steps < most_steps && real * real + imaginary * imaginary < 4) {
        const float next_real = real * real - imaginary * imaginary + first_real;
        imaginary = 2 * real * imaginary + first_imaginary;
        real = next_real;
        ++steps;
    }
    return steps;
}

struct Escape {
    TANDEM_KERNEL void operator()(Item<2> at, View<int> dwells) const {
        dwells[at] = dwell_at(at[0], at[1], dwells.extent(0));
    }
};

struct Particle {
    float x;
    float y;
};

/// The energy of a particle with those before it, so that each pair counts once.
template <class Particles>
TANDEM_INLINE float energy_of(const Particles& particles, Index number) {
    constexpr float softening = 0.01f;
    const Particle own = particles[number];
    float energy = 0;
    for (Index other = 0; other < number; ++other) {
        const float across = particles[other].x - own.x, down = particles[other].y - own.y;
        energy += 1 / (across * across + down * down + softening);
    }
    return energy;
}

struct SumPairs {
    TANDEM_KERNEL void operator()(Item<1> i, View<const Particle> particles, View<float> energies) const {
        energies[i] = energy_of(particles, i);
    }
};

/// The midpoint rule for 4 / (1 + x^2) from 0 to 1, which is pi.
struct Integrate {
    double width;

    TANDEM_KERNEL void operator()(Item<1> strip, Reducer<double> area) const {
        const double x = (strip[0] + 0.5) * width;
        area.add(4 * width / (1 + x * x));
    }
};

}  // namespace

bool mandelbrot() {
    constexpr Index side = 8192;
    Runtime runtime{runtime_options()};
    Queue queue{runtime};
    Buffer<int> picture{runtime, {side, side}};
    queue.dispatch(Grid{side, side}, Escape{}, overwrites(picture, each));

    const HostAccess<const int> dwells = picture.read();
    int differing = 0;
    const bool is_drawn = holds_at_samples(dwells.size(), [&](Index i) {
        if (dwells[i] != dwell_at(i % side, i / side, side)) ++differing;
        return dwells[i] > 0;
    });
    return is_drawn && differing <= sample_count / 50;  // At the set's border, rounding decides the dwell.
}

bool uneven() {
    constexpr Index count = 200'000;
    std::vector<Particle> particles(count);
    for (Index i = 0; i < count; ++i) particles[i] = {noise(2 * i), noise(2 * i + 1)};
    Runtime runtime{runtime_options()};
    Queue queue{runtime};
    const Buffer<Particle> positions{runtime, particles};
    Buffer<float> result{runtime, count};
    queue.dispatch(Grid{count}, SumPairs{}, reads(positions), overwrites(result, each));

    constexpr int samples = 32;  // Each is a long loop.
    const HostAccess<const float> energies = result.read();
    const auto is_right = [&](Index i) {
        const float expected = energy_of(particles.data(), i);
        return is_close(energies[i], expected, 1e-4 * expected);
    };
    return holds_at_samples(count, is_right, samples);
}

bool tiny() {
    Runtime runtime{runtime_options()};
    Queue queue{runtime};
    Buffer<double> area{runtime, 1};
    for (Index strips = 1 << 16; strips <= 1 << 26; strips *= 2) {
        queue.dispatch(Grid{strips}, Integrate{1.0 / strips}, reduces(area));
        if (!is_close(area.read()[0], std::numbers::pi, 1e-9)) return false;
    }
    return true;
}

}  // namespace programs
