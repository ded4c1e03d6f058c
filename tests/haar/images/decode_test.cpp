#include "pictures.hpp"
#include "sample_files.hpp"

#include <support/scratch_folder.hpp>
#include <support/test_data.hpp>
#include <tandem/queues/error.hpp>

#include <gtest/gtest.h>

#include <span>
#include <utility>

namespace tandem::haar {
namespace {

using namespace std::string_literals;
using test::content_of;

TEST(Decode, GivesOpenCvsPixelsForEveryKindOfJpeg) {
    std::mt19937 random{1};
    for (int round = 0; round < 200; ++round) {
        const JpegVariant variant{.size = random_size(random),
                                  .colours = static_cast<JpegColours>(round % 5),
                                  .subsampling = {between(random, 1, 2), between(random, 1, 2)},
                                  .is_progressive = between(random, 0, 1) == 1,
                                  .is_arithmetic = between(random, 0, 3) == 0,
                                  .restart_interval = between(random, 0, 2)};
        ASSERT_TRUE(decodes_like_opencv(sample_file(random, variant))) << "round " << round;
    }
}

TEST(Decode, GivesOpenCvsPixelsForEveryKindOfPng) {
    constexpr std::pair<int, int> types_and_depths[] = {{0, 1}, {0, 2},  {0, 4},  {0, 8}, {0, 16},
                                                        {2, 8}, {2, 16}, {3, 1},  {3, 2}, {3, 4},
                                                        {3, 8}, {4, 8},  {4, 16}, {6, 8}, {6, 16}};
    std::mt19937 random{2};
    for (const auto& [colour_type, bit_depth] : types_and_depths) {
        for (int round = 0; round < 8; ++round) {
            const PngVariant variant{.size = random_size(random),
                                     .colour_type = colour_type,
                                     .bit_depth = bit_depth,
                                     .is_interlaced = (round & 1) != 0,
                                     .has_transparent_colour = (round & 2) != 0};
            ASSERT_TRUE(decodes_like_opencv(sample_file(random, variant)))
                << "type " << colour_type << ", depth " << bit_depth << ", round " << round;
        }
    }
}

TEST(Decode, GivesOpenCvsPixelsForEveryKindOfPnm) {
    std::mt19937 random{3};
    for (int type = 1; type <= 6; ++type) {
        for (const int max_value : {1, 15, 100, 255, 256, 1023, 65535}) {
            ASSERT_TRUE(decodes_like_opencv(sample_file(random, PnmVariant{random_size(random), type, max_value})))
                << "P" << type << " up to " << max_value;
        }
    }
}

TEST(Decode, GivesOpenCvsPixelsForEveryKindOfWebp) {
    std::mt19937 random{9};
    for (int round = 0; round < 16; ++round) {
        const WebpVariant variant{random_size(random), (round & 1) != 0, (round & 2) != 0};
        ASSERT_TRUE(decodes_like_opencv(sample_file(random, variant))) << "round " << round;
    }
}

TEST(Decode, GivesOpenCvsPixelsForEveryKindOfTiff) {
    struct Colours {
        int photometric;
        int samples;
        int bits;
    };
    constexpr Colours kinds[] = {{0, 1, 1}, {1, 1, 1},  {0, 1, 8}, {1, 1, 8},  {1, 1, 16}, {1, 2, 8},
                                 {2, 3, 8}, {2, 3, 16}, {2, 4, 8}, {2, 4, 16}, {3, 1, 8},  {5, 4, 8}};
    constexpr int compressions[] = {1, 5, 8, 32773};
    constexpr const char* modes[] = {"w", "wb", "w8", "wb8"};
    std::mt19937 random{10};
    for (const auto& [photometric, samples, bits] : kinds) {
        for (int round = 0; round < 16; ++round) {
            const TiffVariant variant{.size = random_size(random),
                                      .photometric = photometric,
                                      .samples = samples,
                                      .bits = bits,
                                      .compression = compressions[round % 4],
                                      .is_planar = samples > 2 && (round & 4) != 0,
                                      .is_tiled = round % 4 != 0 && (round & 8) != 0,
                                      .mode = modes[between(random, 0, 3)]};
            EXPECT_TRUE(decodes_like_opencv(sample_file(random, variant)))
                << "photometric " << photometric << ", " << samples << " x " << bits << " bits, round " << round;
        }
    }
    for (const bool is_tiled : {false, true}) {
        const TiffVariant jpeg{.photometric = 6, .compression = 7, .is_tiled = is_tiled};
        EXPECT_TRUE(decodes_like_opencv(sample_file(random, jpeg)));
    }
}

TEST(Decode, TurnsEveryTiffUprightAsOpenCvDoes) {
    std::mt19937 random{11};
    for (int orientation = 1; orientation <= 8; ++orientation) {
        const std::string file = sample_file(random, TiffVariant{.size = {40, 35}, .orientation = orientation});
        EXPECT_TRUE(decodes_like_opencv(file)) << "orientation " << orientation;
        EXPECT_EQ(decode(file).width(), orientation >= 5 ? 35 : 40);
    }
}

TEST(Decode, GivesOpenCvsPixelsForEveryKindOfBmp) {
    const BmpVariant kinds[] = {{.bits = 1},
                                {.bits = 4},
                                {.bits = 8},
                                {.bits = 16},
                                {.bits = 24},
                                {.bits = 32},
                                {.bits = 4, .has_runs = true},
                                {.bits = 8, .has_runs = true},
                                {.bits = 16, .masks = {0xf800, 0x7e0, 0x1f}},
                                {.bits = 16, .masks = {0x7c00, 0x3e0, 0x1f}},
                                {.bits = 32, .header_bytes = 124, .masks = {0xff0000, 0xff00, 0xff}},
                                {.bits = 8, .header_bytes = 108}};
    std::mt19937 random{12};
    for (BmpVariant variant : kinds) {
        for (int round = 0; round < 8; ++round) {
            variant.size = random_size(random);
            variant.is_top_down = !variant.has_runs && round % 2 == 1;
            ASSERT_TRUE(decodes_like_opencv(sample_file(random, variant)))
                << variant.bits << " bits, header of " << variant.header_bytes << ", round " << round;
        }
    }
}

TEST(Decode, ReadsTheBmpOfOs2AsThatOfWindows) {
    std::mt19937 random{13};
    const std::string palette = random_bytes(random, 3 * 256);
    std::string padded_palette;
    for (std::size_t i = 0; i < palette.size(); i += 3) padded_palette += palette.substr(i, 3) + '\0';
    const std::string pixels = random_bytes(random, 40 * 30);
    EXPECT_TRUE(same_pixels(decode(bmp_file({.bits = 8, .header_bytes = 12}, palette, pixels)).view(),
                            decode(bmp_file({.bits = 8}, padded_palette, pixels)).view()));
}

TEST(Decode, FollowsTheMasksAndJumpsOfABmp) {
    const BmpVariant masked{.size = {1, 1}, .bits = 32, .header_bytes = 108, .masks = {0xff00, 0xff0000, 0xff000000}};
    EXPECT_TRUE(same_pixels(decode(bmp_file(masked, "", "xRGB")).view(), decode("P6 1 1 255 RGB").view()));

    // One pixel, a jump by 1 across and 1 up, a run, and an early end.
    const std::string jumping = bmp_file({.size = {4, 3}, .bits = 8, .has_runs = true}, "...-aaa-bbb-",
                                         std::string{"\1\1\0\2\1\1\1\2\0\1", 10});
    EXPECT_TRUE(same_pixels(decode(jumping).view(), decode("P5 4 3 255 ......b.a...").view()));
    EXPECT_TRUE(decodes_like_opencv(jumping));
}

TEST(Decode, ReadsTheLooseSpellingsOfPnm) {
    EXPECT_TRUE(decodes_like_opencv("P1 4 2 0110\n1001\n"));
    EXPECT_TRUE(decodes_like_opencv("P2\r\n# made elsewhere\r\n2 1\r\n9\r\n3 # in the pixels\r\n12\r\n"));
    EXPECT_TRUE(decodes_like_opencv("P5 3 1 255\n\n #"));
    EXPECT_TRUE(same_pixels(decode("P2 1 1 255 77").view(), decode("P5 1 1 255 M").view()));
}

TEST(Decode, KeepsGrayFilesGray) {
    std::mt19937 random{4};
    EXPECT_EQ(decode(sample_file(random, JpegVariant{.colours = JpegColours::gray})).format(), PixelFormat::gray);
    EXPECT_EQ(decode(sample_file(random, PngVariant{.colour_type = 4})).format(), PixelFormat::gray);
    EXPECT_EQ(decode(sample_file(random, PnmVariant{.type = 5})).format(), PixelFormat::gray);
    EXPECT_EQ(decode(sample_file(random, TiffVariant{.photometric = 1, .samples = 1})).format(), PixelFormat::gray);
    EXPECT_EQ(decode(bmp_file({.size = {1, 1}, .bits = 1}, "aaa-bbb-", "....")).format(), PixelFormat::gray);
    EXPECT_EQ(decode(sample_file(random, JpegVariant{.colours = JpegColours::cmyk})).format(), PixelFormat::rgb);
}

TEST(Decode, TurnsEveryOrientationUprightAsOpenCvDoes) {
    std::mt19937 random{5};
    const Size stored{170, 140};
    // 0 and 9 are no orientation.
    for (int orientation = 0; orientation <= 9; ++orientation) {
        for (const bool is_little_endian : {false, true}) {
            const std::string exif = exif_block(orientation, is_little_endian);
            for (const std::string& file :
                 {sample_file(random, JpegVariant{.size = stored, .exif = exif}),
                  sample_file(random, PngVariant{.size = stored, .exif = exif}),
                  sample_file(random,
                              PngVariant{.size = stored, .colour_type = 0, .exif = exif, .is_exif_last = true})}) {
                ASSERT_TRUE(decodes_like_opencv(file)) << "orientation " << orientation;
                ASSERT_EQ(decode(file).width(), orientation >= 5 && orientation <= 8 ? stored.height : stored.width);
            }
        }
    }
}

TEST(Decode, TurnsEveryFormatUprightWithOrWithoutTheExifLabel) {
    const auto file_of = [](const auto& variant) {
        std::mt19937 random{15};
        return sample_file(random, variant);
    };
    const auto expect_upright = [&](auto variant) {
        const Image stored = decode(file_of(variant));
        for (int orientation = 1; orientation <= 8; ++orientation) {
            for (const std::string& label : {""s, "Exif\0\0"s}) {
                variant.exif = label + exif_block(orientation, orientation % 2 == 0);
                EXPECT_TRUE(same_pixels(decode(file_of(variant)).view(), turned(stored, orientation).view()))
                    << "orientation " << orientation << ", label of " << label.size();
            }
        }
    };
    expect_upright(JpegVariant{});
    expect_upright(PngVariant{});
    expect_upright(PngVariant{.is_exif_last = true});
    expect_upright(WebpVariant{});
    expect_upright(WebpVariant{.is_lossless = true});
    expect_upright(WebpVariant{.has_alpha = true});
}

TEST(Decode, TakesAnOrientationOf32Bits) {
    std::mt19937 random{16};
    const std::string exif = "MM\0*\0\0\0\x08\0\1\1\x12\0\4\0\0\0\1\0\0\0\6\0\0\0\0"s;
    EXPECT_EQ(decode(sample_file(random, JpegVariant{.size = {3, 2}, .exif = exif})).size(), (Size{2, 3}));
}

TEST(Decode, LeavesAPictureWithCutExifDataAsItIsStored) {
    std::mt19937 random{6};
    const std::string exif = exif_block(6, false);
    const std::size_t end_of_orientation = exif.size() - 6;
    for (std::size_t length = 1; length <= exif.size(); ++length) {
        const Image image = decode(sample_file(random, JpegVariant{.size = {3, 2}, .exif = exif.substr(0, length)}));
        EXPECT_EQ(image.width(), length < end_of_orientation ? 3 : 2) << length << " bytes";
    }
}

TEST(Decode, FindsTheOrientationBehindAnXmpBlock) {
    std::mt19937 random{8};
    std::string file = sample_file(random, JpegVariant{.size = {3, 2}, .exif = exif_block(6, true)});
    file.insert(2, std::string{"\xff\xe1\0\x1fhttp://ns.adobe.com/xap/1.0/\0", 33});
    EXPECT_EQ(decode(file).size(), (Size{2, 3}));
}

TEST(Decode, ToleratesJpegOdditiesThatLoseNoPixel) {
    std::mt19937 random{7};
    const std::string file = sample_file(random, JpegVariant{});
    const Image expected = decode(file);
    const std::string without_end_marker = file.substr(0, file.size() - 2);
    const std::string with_stray_bytes = std::string{file}.insert(file.find("\xff\xdb"), "stray");
    for (const std::string& odd : {without_end_marker, with_stray_bytes, file + "trailer"}) {
        EXPECT_TRUE(same_pixels(decode(odd).view(), expected.view()));
    }
}

TEST(Decode, GivesOpenCvsPixelsForTheBundledPhoto) {
    EXPECT_TRUE(decodes_like_opencv(content_of(TANDEM_SAMPLE_PHOTO)));
}

TEST(Decode, GivesOpenCvsPixelsForFilesFromElsewhere) {
    for (const char* name : {"formats/pngsuite", "formats/exif", "photos"}) {
        const auto folder = test::test_data(name);
        if (!folder) GTEST_SKIP() << "the test data has no " << name;
        int pictures = 0;
        for (const auto& entry : std::filesystem::directory_iterator{*folder}) {
            if (entry.path().filename() == "LICENSE") continue;
            EXPECT_TRUE(decodes_like_opencv(content_of(entry.path()))) << entry.path();
            ++pictures;
        }
        EXPECT_GT(pictures, 0) << name;
    }
}

TEST(Equalize, GivesOpenCvsPixels) {
    std::mt19937 random{14};
    for (int round = 0; round < 500; ++round) {
        Image image = random_image(random, random_size(random), round % 4 == 0 ? PixelFormat::rgb : PixelFormat::gray);
        // From a single value to all of them.
        const int values = 1 << between(random, 0, 8);
        const int darkest = between(random, 0, 256 - values);
        for (std::uint8_t& value : std::span{image.row(0), image.row(image.height())}) value = darkest + value % values;
        ASSERT_TRUE(same_pixels(equalize(image.view()).view(), equalized_by_opencv(image).view())) << "round " << round;
    }
    const Image photo = decode(content_of(TANDEM_SAMPLE_PHOTO));
    EXPECT_TRUE(same_pixels(equalize(photo.view()).view(), equalized_by_opencv(photo).view()));
}

TEST(Equalize, TakesAnyValidView) {
    const std::uint8_t pixels[] = {10, 20, 99, 30, 30, 99};
    EXPECT_TRUE(same_pixels(equalize({pixels + 3, 2, 2, -3}).view(), decode("P2 2 2 255 255 255 0 85").view()));
    EXPECT_EQ(equalize({}).size(), Size{});
    EXPECT_THROW(equalize({nullptr, 2, 2, 2}), UsageError);
}

}  // namespace
}  // namespace tandem::haar
