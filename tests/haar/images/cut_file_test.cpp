#include "pictures.hpp"
#include "sample_files.hpp"

#include <support/scratch_folder.hpp>
#include <tandem/haar/image_file.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace tandem::haar {
namespace {

using ::testing::HasSubstr;

class CutFile : public ::testing::Test {
protected:
    std::vector<std::string> jpegs() {
        const Size size{24, 64};
        return {sample_file(random, JpegVariant{.size = size, .exif = exif_block(6, true)}),
                sample_file(random, JpegVariant{.size = size, .subsampling = {2, 2}, .restart_interval = 1}),
                sample_file(random, JpegVariant{.size = size, .colours = JpegColours::cmyk}),
                sample_file(random, JpegVariant{.size = size, .is_progressive = true}),
                sample_file(random, JpegVariant{.size = size, .is_progressive = true, .restart_interval = 2}),
                sample_file(random, JpegVariant{.size = size, .is_arithmetic = true})};
    }

    std::mt19937 random{1};
    test::ScratchFolder folder;
};

TEST_F(CutFile, ThatLacksOnlyAJpegsEndMarkerIsWhole) {
    for (const std::string& file : jpegs()) {
        const bool is_arithmetic = file.find("\xff\xc9") < file.find("\xff\xda");
        EXPECT_FALSE(decode(file).is_end_missing());
        for (const int lost_bytes : {1, 2}) {
            const Image image = decode(file.substr(0, file.size() - lost_bytes));
            EXPECT_TRUE(same_pixels(image.view(), decode(file).view()));
            // Only the marker tells that arithmetic coding has ended.
            EXPECT_EQ(image.is_end_missing(), is_arithmetic);
        }
    }
}

TEST_F(CutFile, ThatIsAJpegWithMostOfItsPictureHasOpenCvsPixelsAndSaysSo) {
    for (const std::string& file : jpegs()) {
        for (std::size_t length = file.size() - 3; length > file.size() * 3 / 4; length -= 5) {
            SCOPED_TRACE(std::to_string(length) + " of " + std::to_string(file.size()) + " bytes");
            const std::filesystem::path path = folder.write("cut.jpg", file.substr(0, length));
            const Image image = read_image(path);
            ASSERT_TRUE(image.is_end_missing());
            ASSERT_TRUE(decode(file.substr(0, length)).is_end_missing());
            // libjpeg warns on standard error when OpenCV calls it.
            ::testing::internal::CaptureStderr();
            Image expected = read_by_opencv(path);
            // OpenCV refuses a cut in the header of a scan, where the scans before it are what there is.
            if (expected.size() == Size{})
                expected = read_by_opencv(folder.write("cut.jpg", file.substr(0, file.rfind("\xff\xc4", length))));
            ::testing::internal::GetCapturedStderr();
            ASSERT_TRUE(same_pixels(image.view(), expected.view()));
        }
    }
}

TEST_F(CutFile, ThatIsAJpegNeedsHalfOfItsRows) {
    // A restart marker follows each of the 8 rows of blocks.
    const std::string file = sample_file(random, JpegVariant{.size = {8, 64}, .restart_interval = 1});
    const std::size_t half = file.rfind("\xff\xd3");
    EXPECT_TRUE(decode(file.substr(0, half)).is_end_missing());
    EXPECT_EQ(refusal_of(file.substr(0, half - 2)),
              "cannot decode the JPEG: it is truncated, and lacks most of its picture");
}

TEST_F(CutFile, BetweenProgressiveScansIsNotTakenForWhole) {
    const std::string file = sample_file(random, JpegVariant{.is_progressive = true});
    EXPECT_TRUE(decode(file.substr(0, file.rfind("\xff\xc4"))).is_end_missing());
    // The first scan has one value for each block.
    EXPECT_THAT(refusal_of(file.substr(0, file.find("\xff\xc4", file.find("\xff\xda")))), HasSubstr("lacks most"));
}

TEST_F(CutFile, ThatIsAPngWithAllItsPixelsIsReadUnlessItsOrientationIsCut) {
    const std::string file = sample_file(random, PngVariant{.exif = exif_block(6, true), .is_exif_last = true});
    const Image whole = decode(file);
    EXPECT_FALSE(whole.is_end_missing());
    const std::size_t last_chunk = file.find("IEND") - 4;
    for (std::size_t length = file.find("eXIf") + 4; length < last_chunk; ++length)
        EXPECT_THAT(refusal_of(file.substr(0, length)), HasSubstr("it is truncated")) << length;
    for (std::size_t length = last_chunk; length < file.size(); ++length) {
        const Image image = decode(file.substr(0, length));
        EXPECT_TRUE(same_pixels(image.view(), whole.view()));
        EXPECT_TRUE(image.is_end_missing());
    }
}

TEST_F(CutFile, ThatIsAWebpWithAllItsPixelsIsReadUnlessItsOrientationIsCut) {
    for (const bool has_alpha : {false, true}) {
        const std::string file = sample_file(random, WebpVariant{.has_alpha = has_alpha, .exif = exif_block(6, true)});
        for (std::size_t length = file.rfind("EXIF"); length < file.rfind("XMP "); ++length)
            EXPECT_THAT(refusal_of(file.substr(0, length)), HasSubstr("it is truncated")) << length;
        for (std::size_t length = file.rfind("XMP "); length < file.size(); ++length)
            EXPECT_TRUE(same_pixels(decode(file.substr(0, length)).view(), decode(file).view())) << length;
    }
}

}  // namespace
}  // namespace tandem::haar
