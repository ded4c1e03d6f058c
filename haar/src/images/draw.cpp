#include <tandem/haar/draw.hpp>

#include "pixels.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace tandem::haar {
namespace {

constexpr std::array<std::uint8_t, 3> green{0, 255, 0};

/// The right and bottom edges are outside. Wide enough for the sum of any position and size.
struct Edges {
    std::int64_t left;
    std::int64_t top;
    std::int64_t right;
    std::int64_t bottom;
};

void fill(Image& image, Edges area) {
    const auto clip = [](std::int64_t edge, int extent) { return std::clamp<std::int64_t>(edge, 0, extent); };
    for (auto y = clip(area.top, image.height()); y < clip(area.bottom, image.height()); ++y) {
        std::uint8_t* const row = image.row(static_cast<int>(y));
        for (auto x = clip(area.left, image.width()); x < clip(area.right, image.width()); ++x) {
            std::ranges::copy(green, row + x * green.size());
        }
    }
}

void outline(Image& image, Edges box, int thickness) {
    fill(image, {box.left, box.top, box.right, std::min(box.top + thickness, box.bottom)});
    fill(image, {box.left, std::max(box.bottom - thickness, box.top), box.right, box.bottom});
    fill(image, {box.left, box.top, std::min(box.left + thickness, box.right), box.bottom});
    fill(image, {std::max(box.right - thickness, box.left), box.top, box.right, box.bottom});
}

}  // namespace

Image draw_detections(ImageView image, std::span<const Detection> detections) {
    Image picture = to_rgb(image);
    // Lines then look alike when pictures of any size are fitted to a screen.
    const int thickness = 1 + std::max(image.width, image.height) / 600;
    for (const Detection& box : detections) {
        outline(picture, {box.x, box.y, std::int64_t{box.x} + box.width, std::int64_t{box.y} + box.height}, thickness);
    }
    return picture;
}

}  // namespace tandem::haar
