#include "pictures.hpp"

#include <tandem/haar/draw.hpp>
#include <tandem/queues/error.hpp>

#include <gtest/gtest.h>

#include <limits>
#include <vector>

namespace tandem::haar {
namespace {

/// Draws on black, and spells the result with # for green.
std::string sketch(Size size, const std::vector<Detection>& detections) {
    const Image picture = draw_detections(Image{size, PixelFormat::gray}.view(), detections);
    std::string text;
    for (int y = 0; y < picture.height(); ++y) {
        for (int x = 0; x < picture.width(); ++x) text += picture.row(y)[3 * x + 1] == 255 ? '#' : '.';
        text += '\n';
    }
    return text;
}

TEST(Draw, OutlinesEachBoxOnItsInside) {
    EXPECT_EQ(sketch({9, 5}, {{1, 1, 4, 3}, {7, 0, 1, 2}, {6, 3, 0, 2}}),
              ".......#.\n"
              ".####..#.\n"
              ".#..#....\n"
              ".####....\n"
              ".........\n");
}

TEST(Draw, LeavesOutWhatIsOutsideTheImage) {
    constexpr int largest = std::numeric_limits<int>::max();
    EXPECT_EQ(sketch({6, 4}, {{-3, -3, 5, 5}, {4, 2, largest, largest}, {50, 1, 9, 9}}),
              ".#....\n"
              "##....\n"
              "....##\n"
              "....#.\n");
}

TEST(Draw, ThickensTheLinesOfALargeImage) {
    EXPECT_EQ(sketch({1920, 1}, {{0, -10, 12, 20}}).substr(0, 14), "####....####..");
}

TEST(Draw, KeepsTheColoursOfTheRest) {
    std::mt19937 random{1};
    for (const PixelFormat format : {PixelFormat::gray, PixelFormat::rgb, PixelFormat::bgra}) {
        const Image image = random_image(random, random_size(random), format);
        const Image picture = draw_detections(image.view(), {});
        EXPECT_EQ(picture.format(), PixelFormat::rgb);
        EXPECT_TRUE(same_pixels(picture.view(), image.view()));
    }
}

TEST(Draw, RefusesAMalformedView) {
    EXPECT_THROW(draw_detections(ImageView{nullptr, 2, 2, 2}, {}), UsageError);
}

}  // namespace
}  // namespace tandem::haar
