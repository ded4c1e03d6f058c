// HEIC, AVIF, JPEG 2000, GIF and animations, as other programs write them.
#include "media_fixture.hpp"
#include "pictures.hpp"
#include "sample_files.hpp"

#include <support/errors.hpp>
#include <tandem/queues/error.hpp>

#include <libheif/heif.h>

namespace tandem::haar {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

struct HeifVariant {
    heif_compression_format format = heif_compression_HEVC;
    /// As a phone does, this goes into the container and into an EXIF block.
    int orientation = 1;
    int bits = 8;
    bool has_thumbnail = false;
};

std::shared_ptr<heif_image> heif_image_of(const Image& rgb, int bits) {
    heif_image* image = nullptr;
    heif_image_create(rgb.width(), rgb.height(), heif_colorspace_RGB,
                      bits > 8 ? heif_chroma_interleaved_RRGGBB_BE : heif_chroma_interleaved_RGB, &image);
    heif_image_add_plane(image, heif_channel_interleaved, rgb.width(), rgb.height(), bits);
    int stride = 0;
    std::uint8_t* const pixels = heif_image_get_plane(image, heif_channel_interleaved, &stride);
    for (int y = 0; y < rgb.height(); ++y) {
        std::string row;
        for (const int sample : std::span{rgb.row(y), rgb.row(y + 1)})
            row += big_endian(sample << (bits - 8), bits > 8 ? 2 : 1);
        std::ranges::copy(row, pixels + y * stride);
    }
    return {image, heif_image_release};
}

std::string heif_file(const std::vector<Image>& pictures, const HeifVariant& variant = {}) {
    const std::shared_ptr<heif_context> context{heif_context_alloc(), heif_context_free};
    const std::shared_ptr<heif_encoding_options> options{heif_encoding_options_alloc(), heif_encoding_options_free};
    options->image_orientation = static_cast<heif_orientation>(variant.orientation);
    const std::string exif = exif_block(variant.orientation, true);
    heif_encoder* encoder = nullptr;
    EXPECT_EQ(heif_context_get_encoder_for_format(context.get(), variant.format, &encoder).code, heif_error_Ok);
    heif_encoder_set_lossy_quality(encoder, 90);
    for (const Image& picture : pictures) {
        const std::shared_ptr<heif_image> image = heif_image_of(picture, variant.bits);
        heif_image_handle* handle = nullptr;
        EXPECT_EQ(heif_context_encode_image(context.get(), image.get(), encoder, options.get(), &handle).code,
                  heif_error_Ok);
        heif_context_add_exif_metadata(context.get(), handle, exif.data(), static_cast<int>(exif.size()));
        heif_image_handle* thumbnail = nullptr;
        if (variant.has_thumbnail)
            heif_context_encode_thumbnail(context.get(), image.get(), handle, encoder, options.get(), 64, &thumbnail);
        heif_image_handle_release(thumbnail);
        heif_image_handle_release(handle);
    }
    heif_encoder_release(encoder);
    const test::ScratchFolder folder;
    heif_context_write_to_file(context.get(), (folder / "made").c_str());
    return test::content_of(folder / "made");
}

class MoreFormats : public MediaTest {
protected:
    std::string still(const std::string& options) const {
        return test::content_of(film(options, "crop=96:70:200:170", 1));
    }

    std::mt19937 random{1};
    const Image original = decode(still("a.png"));
};

TEST_F(MoreFormats, HeicAndAvifAreTurnedUprightOnce) {
    for (int orientation = 1; orientation <= 8; ++orientation) {
        for (const heif_compression_format format : {heif_compression_HEVC, heif_compression_AV1}) {
            const Image upright = decode(heif_file({original}, {.format = format, .orientation = orientation}));
            EXPECT_LT(mean_difference(upright, turned(original, orientation)), 3) << format << ' ' << orientation;
        }
    }
}

TEST_F(MoreFormats, HeicOfTenBitsOrWithAThumbnailIsOnePicture) {
    for (const HeifVariant& variant : {HeifVariant{.bits = 10}, HeifVariant{.has_thumbnail = true}})
        EXPECT_LT(mean_difference(decode(heif_file({original}, variant)), original), 3) << variant.bits;
}

TEST_F(MoreFormats, HeicOfSeveralPicturesGivesEach) {
    const std::string file = heif_file({original, Image{{64, 80}, PixelFormat::rgb}});
    EXPECT_THAT(refusal_of(file), HasSubstr("holds several pictures"));
    const Reading reading = read_content(file);
    ASSERT_EQ(reading.frames.size(), 2);
    EXPECT_EQ(reading.frames[0].size(), original.size());
    EXPECT_EQ(reading.frames[1].size(), (Size{64, 80}));
}

TEST_F(MoreFormats, Jpeg2000HasOpenCvsPixels) {
    for (const std::string pixels : {"gray", "gray16le", "rgb24", "rgba", "rgb48le"})
        EXPECT_TRUE(decodes_like_opencv(still("-c:v libopenjpeg -pix_fmt " + pixels + " a.jp2"))) << pixels;
    EXPECT_TRUE(same_pixels(decode(still("-c:v libopenjpeg -format j2k a.j2k")).view(), original.view()));
    // OpenCV refuses coarser chroma.
    EXPECT_LT(mean_difference(decode(test::content_of(film("-c:v libopenjpeg -pix_fmt yuv420p a.jp2",
                                                           "crop=96:70:200:170,scale=out_range=full", 1))),
                              original),
              2);
}

TEST_F(MoreFormats, GifOfOneFrameIsAPicture) {
    const Reading reading = read_content(still("-pix_fmt gray a.gif"));
    ASSERT_EQ(reading.frames.size(), 1);
    EXPECT_FALSE(reading.results[0].frame || reading.results[0].time_seconds);
    EXPECT_LT(mean_difference(read_image(folder / "a.gif"), original), 1);
}

TEST_F(MoreFormats, AnAnimationIsAVideoAlsoInAFolder) {
    const Reading expected = read(film("-c:v png a.avi"));
    for (const char* options :
         {"-c:v libwebp_anim -lossless 1 b.webp", "b.apng", "-cpu-used 8 -crf 5 b.avif", "-pix_fmt gray b.gif"}) {
        const std::filesystem::path file = film(options);
        const Reading reading = read(file);
        EXPECT_THAT(reading.errors, IsEmpty()) << options;
        ASSERT_THAT(reading.times, are_times({0, 0.1, 0.2, 0.3, 0.4})) << options;
        for (int i = 0; i < 5; ++i)
            EXPECT_LT(mean_difference(reading.frames[i], expected.frames[i]), 3) << options << i;
        EXPECT_THROW_SAYING(read_image(file), Error, "holds several pictures");
        EXPECT_TRUE(same_pixels(read_first_image(file).view(), reading.frames[0].view()));
    }
    int frames = 0;
    BatchDetector batch{runtime, cascade, {}, [&](const PictureResult& result) { frames += result.frame ? 1 : 0; }};
    for (const Input& input : list_inputs(std::vector{folder.path()})) batch.push(input);
    batch.wait();
    EXPECT_EQ(frames, 4 * 5);
}

TEST_F(MoreFormats, AnAnimatedWebpIsNotFollowedByTheStillThatImageMagickAdds) {
    const std::string animation = test::content_of(film("-c:v libwebp_anim a.webp"));
    EXPECT_EQ(read_content(animation + still("b.webp")).results.size(), 5);
    EXPECT_EQ(read_content(animation + animation).results.size(), 10);
}

TEST_F(MoreFormats, ThatClaimTooManyPixelsAreRefusedFromTheirHeaders) {
    const std::string side = big_endian(16'000, 4);
    std::string heic = heif_file({original});
    heic.replace(heic.find("ispe") + 8, 8, side + side);
    std::string j2k = still("-c:v libopenjpeg -format j2k a.j2k");
    j2k.replace(8, 8, side + side).replace(24, 8, side + side);
    std::string gif = still("a.gif");
    gif.replace(6, 4, little_endian(16'000, 2) + little_endian(16'000, 2));
    std::string webp = test::content_of(film("-c:v libwebp_anim a.webp"));
    webp.replace(24, 6, little_endian(15'999, 3) + little_endian(15'999, 3));
    for (const std::string& file : {heic, j2k, gif, webp})
        EXPECT_EQ(refusal_of(file), "the picture is 16000x16000, over the limit of 250000000 pixels");
}

TEST_F(MoreFormats, CutAnywhereAreRefused) {
    for (const std::string& file : {heif_file({original}), heif_file({original}, {.format = heif_compression_AV1}),
                                    still("-c:v libopenjpeg a.jp2"), still("a.gif")}) {
        for (std::size_t length = 12; length < file.size() - 20; length += 1 + length / 8)
            ASSERT_THAT(refusal_of(file.substr(0, length)), HasSubstr("cannot decode the"))
                << length << " of " << file.size();
    }
}

TEST_F(MoreFormats, AVideoWithAHoleSaysThatFramesMayBeLost) {
    for (const char* options : {"-g 2 -cluster_time_limit 200 a.mkv", "-g 2 -q:v 1 a.ts"}) {
        std::string file = test::content_of(film(options, "crop=96:70:n:170", 60));
        const Reading reading = read_content(file.replace(file.size() / 2, 4000, 4000, '\0'));
        EXPECT_LT(reading.frames.size(), 60) << options;
        EXPECT_GT(reading.frames.size(), 40) << options;
        EXPECT_THAT(reading.errors, ::testing::Contains(HasSubstr("may be lost"))) << options;
    }
}

TEST_F(MoreFormats, AVideoLosesNoFrameSilentlyToDamageThatFfmpegSkips) {
    std::mt19937 places{4};
    for (const std::string name : {"a.wmv", "a.mpg", "a.vob", "a.mxf", "a.nut", "a.wtv"}) {
        const std::string file = test::content_of(film("-r 25 -g 4 -q:v 2 " + name, "fps=25,crop=96:70:3*n:170", 50));
        ASSERT_THAT(read_content(file).errors, ::testing::IsEmpty()) << name;
        // WTV's tables take more room than these frames.
        const int size = name == "a.wtv" ? 60000 : static_cast<int>(file.size());
        for (int i = 0; i < 8; ++i) {
            const int place = between(places, size * 3 / 10, size * 6 / 10);
            const int count = between(places, 200, 8000);
            std::string damaged = file;
            damaged.replace(place, count, i % 2 == 0 ? std::string(count, '\0') : random_bytes(places, count));
            const Reading reading = read_content(damaged);
            EXPECT_GT(reading.frames.size(), 5) << name << " at " << place;
            EXPECT_TRUE(reading.frames.size() >= 50 || !reading.errors.empty()) << name << " at " << place;
        }
    }
}

TEST_F(MoreFormats, AVideoLosesNoFrameSilentlyThatOnlyItsDecoderMisses) {
    const std::string file = test::content_of(film("-c:v libx264 -f vob a.mpg", "crop=96:70:3*n:170", 60));
    // It starts a frame that others refer to. Zeros in that frame's place pass for padding.
    const std::string start_code{"\0\0\1\x41", 4};
    std::size_t place = 0;
    for (int frame = 0; frame < 8; ++frame) {
        place = file.find(start_code, place + 1);
        const std::size_t count = file.find(start_code.substr(0, 3), place + 1) - place;
        const Reading reading = read_content(std::string{file}.replace(place, count, count, '\0'));
        EXPECT_LT(reading.frames.size(), 60) << frame;
        EXPECT_THAT(reading.errors, ::testing::Contains(HasSubstr("may be lost"))) << frame;
    }
}

TEST_F(MoreFormats, AnAnimatedPngIsTurnedUpright) {
    std::string file = test::content_of(film("b.apng"));
    const std::string turned_still = sample_file(random, PngVariant{.exif = exif_block(6, true)});
    file.insert(file.find("acTL") - 4,
                turned_still.substr(turned_still.find("eXIf") - 4, exif_block(6, true).size() + 12));
    EXPECT_EQ(read_content(file).frames.at(4).size(), (Size{70, 96}));
}

TEST_F(MoreFormats, AMalformedVideoNamesTheFault) {
    const std::string film_without_index = test::content_of(film("a.mp4")).substr(0, 1000);
    const std::pair<std::string, const char*> cases[] = {{"YUV4MPEG2 W2", "Header too large"},
                                                         {"YUV4MPEG2 W-2 H2\n", "is invalid"},
                                                         {"YUV4MPEG2 W60000 H60000\n", "60000x60000"},
                                                         {"YUV4MPEG2 W2 H2 Cxyz\n", "unknown pixel format"},
                                                         {"YUV4MPEG2 W2 H2\nEMARF\nlumauv", "Invalid data"},
                                                         {film_without_index, "moov atom not found"}};
    for (const auto& [video, fault] : cases) EXPECT_THAT(read_content(video).errors, ElementsAre(HasSubstr(fault)));
}

}  // namespace
}  // namespace tandem::haar
