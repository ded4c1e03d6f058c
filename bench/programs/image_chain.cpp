// A program of many different kernels, each of which runs only a few times.

#include "data.hpp"
#include "image_filters.hpp"
#include "programs.hpp"

#include <concepts>
#include <tuple>
#include <utility>

namespace programs {
namespace {

using namespace tandem;
using namespace filters;

constexpr Index picture_width = 6144, picture_height = 4096;

using Chain = std::tuple<SubtractBlack, Median, Linearise, BlurAcross, BlurDown, Sharpen, FindEdges, Dilate, Erode,
                         MapTones, RaiseContrast, Invert>;

template <class Function>
void for_each_filter(Function function) {
    std::apply([&](auto... filter) { (function(filter), ...); }, Chain{});
}

template <class Filter>
constexpr Index radius = std::invocable<Filter, float> ? 0 : 1;

template <class Filter, class Picture>
TANDEM_INLINE float filtered(Filter filter, const Picture& in, Index x, Index y) {
    if constexpr (radius<Filter> == 0) {
        return filter(in(x, y));
    } else {
        return filter(Window{{in(x - 1, y - 1), in(x, y - 1), in(x + 1, y - 1)},
                             {in(x - 1, y), in(x, y), in(x + 1, y)},
                             {in(x - 1, y + 1), in(x, y + 1), in(x + 1, y + 1)}});
    }
}

TANDEM_INLINE float scene(int frame, Index x, Index y) {
    return noise((frame * picture_height + y) * picture_width + x);
}

struct Capture {
    int frame;

    TANDEM_KERNEL void operator()(Item<2> at, View<float> out) const { out[at] = scene(frame, at[0], at[1]); }
};

template <class Filter>
struct Apply {
    TANDEM_KERNEL void operator()(Item<2> at, View<const float> in, View<float> out) const {
        out[at] = filtered(Filter{}, in, at[0], at[1]);
    }
};

void develop(Queue& queue, int frame, Buffer<float>& picture, Buffer<float>& spare) {
    queue.dispatch(Grid{picture_width, picture_height}, Capture{frame}, overwrites(picture, each));
    Index margin = 0;
    for_each_filter([&]<class Filter>(Filter) {
        margin += radius<Filter>;
        const Grid inside = Grid{picture_width - 2 * margin, picture_height - 2 * margin}.from(margin, margin);
        queue.dispatch(inside, Apply<Filter>{}, reads(picture, halo(radius<Filter>)), overwrites(spare, each));
        std::swap(picture, spare);
    });
}

/// All that the pixel at its centre depends on.
struct Patch {
    static constexpr Index reach = std::tuple_size_v<Chain>;
    static constexpr Index side = 2 * reach + 1;

    float pixels[side][side];

    TANDEM_INLINE float operator()(Index x, Index y) const { return pixels[y][x]; }
};

template <class Function>
Patch patch_of(Index margin, Function pixel_at) {
    Patch patch{};
    for (Index y = margin; y < Patch::side - margin; ++y) {
        for (Index x = margin; x < Patch::side - margin; ++x) patch.pixels[y][x] = pixel_at(x, y);
    }
    return patch;
}

float develop_plainly(int frame, Index column, Index row) {
    const Index left = column - Patch::reach, top = row - Patch::reach;
    Patch patch = patch_of(0, [&](Index x, Index y) { return scene(frame, left + x, top + y); });
    Index margin = 0;
    for_each_filter([&](auto filter) {
        patch = patch_of(++margin, [&](Index x, Index y) { return filtered(filter, patch, x, y); });
    });
    return patch(Patch::reach, Patch::reach);
}

bool is_developed(const Buffer<float>& picture, int frame) {
    constexpr int samples = 64;  // Each takes a whole patch.
    constexpr Index width = picture_width - 2 * Patch::reach, height = picture_height - 2 * Patch::reach;
    const HostAccess<const float> pixels = picture.read();
    const auto is_right = [&](Index i) {
        const Index x = Patch::reach + i % width, y = Patch::reach + i / width;
        return is_close(pixels[y * picture_width + x], develop_plainly(frame, x, y), 1e-4);
    };
    return holds_at_samples(width * height, is_right, samples);
}

}  // namespace

bool image_chain() {
    constexpr int frames = 3;
    Runtime runtime{runtime_options()};
    Queue queue{runtime};
    Buffer<float> picture{runtime, {picture_width, picture_height}}, spare{runtime, picture.shape()};
    for (int frame = 0; frame < frames; ++frame) {
        develop(queue, frame, picture, spare);
        if (!is_developed(picture, frame)) return false;
    }
    return true;
}

}  // namespace programs
