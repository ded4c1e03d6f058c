#include "offload/planes.hpp"

#include <tandem/runtime/task_options.hpp>

#include <algorithm>

namespace tandem::haar {
namespace {

/// Each rounding here is libjpeg's.
struct GrayOfPlanes {
    static constexpr bool skips_first_check = true;

    Planes planes;
    Index first;

    TANDEM_KERNEL void operator()(Item<2> item, View<const std::uint8_t> samples, View<std::uint8_t> gray) const {
        const Orientation turn = planes.orientation;
        const Size upright = planes.upright_size();
        const auto across = static_cast<int>(turn.mirrors_x ? upright.width - 1 - item[0] : item[0]);
        const auto down = static_cast<int>(turn.mirrors_y ? upright.height - 1 - item[1] : item[1]);
        gray[item] = turn.transposes ? gray_at(&samples[first], down, across) : gray_at(&samples[first], across, down);
    }

    TANDEM_INLINE std::uint8_t gray_at(const std::uint8_t* samples, int x, int y) const {
        const int luma = samples[y * planes.pitch(0) + x];
        if (planes.count == 1) return luma;
        const int blue = chroma_at(samples + planes.start(1), x, y) - 128;
        const int red = chroma_at(samples + planes.start(2), x, y) - 128;
        // The factors are JFIF's, with 16 bits below the point.
        const auto plus = [&](int change) { return std::min(std::max(luma + ((change + (1 << 15)) >> 16), 0), 255); };
        return (red_weight * plus(91'881 * red) + green_weight * plus(-22'554 * blue - 46'802 * red) +
                blue_weight * plus(116'130 * blue) + (1 << 14)) >>
               15;
    }

    /// Where chroma has half the resolution, the nearest sample counts three times as much as the next.
    TANDEM_INLINE int chroma_at(const std::uint8_t* plane, int x, int y) const {
        const int pitch = planes.pitch(1);
        if (planes.blocks.width == 1) return plane[y * pitch + x];
        const int next_column = next_nearest(x, planes.size.width);
        const auto blend = [&](int row) { return 3 * plane[row * pitch + x / 2] + plane[row * pitch + next_column]; };
        if (planes.blocks.height == 1) return (blend(y) + 1 + x % 2) >> 2;
        return (3 * blend(y / 2) + blend(next_nearest(y, planes.size.height)) + 8 - x % 2) >> 4;
    }

    TANDEM_INLINE static int next_nearest(int pixel, int pixels) {
        return pixel % 2 == 0 ? std::max(pixel / 2 - 1, 0) : std::min(pixel / 2 + 1, (pixels - 1) / 2);
    }
};

}  // namespace

void dispatch_gray(Queue& queue, DeviceId device, const Planes& planes, const Buffer<std::uint8_t>& samples,
                   Index first, Buffer<std::uint8_t>& gray) {
    const Size size = planes.upright_size();
    queue.dispatch(Grid{size.width, size.height}, GrayOfPlanes{planes, first},
                   reads(samples, Range{first, first + planes.bytes()}), overwrites(gray, each), on({device}),
                   named("haar gray"));
}

}  // namespace tandem::haar
