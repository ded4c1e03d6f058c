#include "media_fixture.hpp"
#include "pictures.hpp"
#include "sample_files.hpp"

#include <support/errors.hpp>
#include <tandem/queues/error.hpp>

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include <array>
#include <csignal>
#include <semaphore>
#include <thread>

namespace tandem::haar {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Video : public MediaTest {
protected:
    Reading read_through_pipe(const fs::path& file) {
        std::signal(SIGPIPE, SIG_IGN);
        fs::remove(folder / "pipe");
        EXPECT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
        const std::jthread writer{[&] { std::ofstream{folder / "pipe"} << test::content_of(file); }};
        return read(folder / "pipe");
    }
};

std::vector<Image> captured_by_opencv(const fs::path& file) {
    std::vector<Image> frames;
    cv::VideoCapture capture{file.string(), cv::CAP_FFMPEG};
    for (cv::Mat bgr; capture.read(bgr);) {
        Image& rgb = frames.emplace_back(Size{bgr.cols, bgr.rows}, PixelFormat::rgb);
        cv::cvtColor(bgr, cv::Mat{bgr.size(), CV_8UC3, rgb.row(0)}, cv::COLOR_BGR2RGB);
    }
    return frames;
}

class VideoFormat : public Video, public ::testing::WithParamInterface<const char*> {};

TEST_P(VideoFormat, GivesEachFrameOnceWithOpenCvsPixelsAndBoxes) {
    const fs::path file = film(GetParam());
    const std::vector<Image> expected = captured_by_opencv(file);
    const Reading reading = read(file);
    // Without `use_pixels`, the frames take another way to gray.
    const DetectOptions options{.min_neighbors = 0};
    const std::vector<PictureResult> results = results_of(file, {.detect = options});
    ASSERT_THAT(reading.errors, IsEmpty());
    ASSERT_EQ(expected.size(), 5);
    ASSERT_EQ(reading.frames.size(), 5);
    ASSERT_EQ(results.size(), 5);
    Detector detector{runtime, cascade};
    for (std::size_t i = 0; i < 5; ++i) {
        EXPECT_TRUE(same_pixels(reading.frames[i].view(), expected[i].view())) << i;
        EXPECT_EQ(results[i].found.detections, detector.detect(expected[i].view(), options).detections) << i;
    }
    EXPECT_TRUE(same_pixels(read_first_image(file).view(), expected[0].view()));
}

INSTANTIATE_TEST_SUITE_P(Ffmpeg, VideoFormat,
                         ::testing::Values("-pix_fmt yuv420p a.mp4", "-pix_fmt yuv420p10le a.mp4",
                                           "-c:v ffv1 -pix_fmt yuv420p10le a.mkv",
                                           "-c:v libx265 -x265-params log-level=none -pix_fmt yuv420p a.mov",
                                           "-pix_fmt yuv420p -s 95x71 a.webm", "-c:v rawvideo -pix_fmt yuyv422 a.avi",
                                           "-c:v mjpeg a.avi", "-c:v libx264 -pix_fmt yuv420p a.ts",
                                           "-pix_fmt yuv420p a.h264", "a.flv", "a.wmv", "-pix_fmt yuv420p a.y4m",
                                           "-pix_fmt gray a.y4m", "-pix_fmt yuv422p12le -strict -1 a.y4m", "a.gif",
                                           "a.apng"));

// Weights change with any pixel of their window. The noise also has colours beyond the range of RGB.
TEST_F(Video, HasOpenCvsGrayWhateverItsSizeAndColours) {
    const DetectOptions options{.min_neighbors = 0, .with_weights = true};
    Detector detector{runtime, cascade};
    const std::pair<std::string, std::string> films[] = {{"64:64", "a.y4m"},   {"322:130", "a.y4m"},
                                                         {"328:131", "a.y4m"}, {"95:72", "a.y4m"},
                                                         {"62:200", "a.y4m"},  {"330:138", "a.mp4"}};
    for (const auto& [size, name] : films) {
        const fs::path file = film(name, "scale=" + size + ",format=yuv420p,noise=c0s=30:c1s=100:c2s=100", 1);
        const DetectResult expected = detector.detect(captured_by_opencv(file).at(0).view(), options);
        ASSERT_FALSE(expected.weights.empty());
        EXPECT_EQ(results_of(file, {.detect = options}).at(0).found.weights, expected.weights) << size;
    }
}

TEST_F(Video, GivesEachFrameItsOwnTime) {
    const std::string uneven = "crop=96:70,setpts=7+N*N";
    for (const char* name : {"a.mp4", "a.mkv", "a.gif"})
        EXPECT_THAT(read(film(std::string{"-fps_mode vfr "} + name, uneven)).times, are_times({0, 0.1, 0.4, 0.9, 1.6}))
            << name;
    EXPECT_THAT(read(film("-bf 2 a.avi")).times, ::testing::SizeIs(5));
    EXPECT_THAT(read(film("a.h264")).times, IsEmpty());
}

TEST_F(Video, GivesFramesWithoutAStampTheTimesThatLieBetween) {
    std::vector<double> even_times(60);
    for (int frame = 0; frame < 60; ++frame) even_times[frame] = frame / 25.0;
    // So small a frame shares its packet, and its stamp, with many others.
    for (const std::string options : {"-c:v libx264 a.mpg", "-c:v libx264 -bf 0 a.vob", "-bf 2 b.vob", "-bf 2 a.avi"})
        EXPECT_THAT(read(film("-r 25 " + options, "fps=25,crop=96:70", 60)).times, are_times(even_times)) << options;
}

TEST_F(Video, OfOneFrameIsStillAVideo) {
    const std::vector<PictureResult> results = results_of(film("a.mp4", "crop=96:70", 1));
    ASSERT_EQ(results.size(), 1);
    EXPECT_EQ(results[0].frame, 0);
    EXPECT_THROW_SAYING(read_image(folder / "a.mp4"), Error, "is MP4 or QuickTime video, not a single picture");
}

TEST_F(Video, IsTurnedAndMirroredAsItsContainerSays) {
    std::string file = test::content_of(film("a.mp4"));
    const Image stored = read_content(file).frames.at(0);
    const std::size_t matrix = file.find("tkhd") + 44;
    // In the order of EXIF's orientations.
    const std::array<int, 4> matrices[] = {{1, 0, 0, 1}, {-1, 0, 0, 1}, {-1, 0, 0, -1}, {1, 0, 0, -1},
                                           {0, 1, 1, 0}, {0, 1, -1, 0}, {0, -1, -1, 0}, {0, -1, 1, 0}};
    for (int orientation = 1; const auto& [a, b, c, d] : matrices) {
        const auto fixed = [](int value) { return big_endian(value * 65536, 4); };
        file.replace(matrix, 20, fixed(a) + fixed(b) + fixed(0) + fixed(c) + fixed(d));
        const Image upright = read_content(file).frames.at(0);
        EXPECT_TRUE(same_pixels(upright.view(), turned(stored, orientation).view())) << orientation;
        // ffmpeg plays it the same way.
        run("ffmpeg -nostdin -v error -y -i content -frames:v 1 played.png");
        EXPECT_LT(mean_difference(upright, read_image(folder / "played.png")), 2) << orientation;
        ++orientation;
    }
}

TEST_F(Video, StaysTurnedAfterTheOneFrameThatSaysSo) {
    const Reading reading = read(film("-bsf:v h264_metadata=display_orientation=insert:rotate=90 a.mp4"));
    ASSERT_EQ(reading.frames.size(), 5);
    for (const Image& frame : reading.frames) EXPECT_EQ(frame.size(), (Size{70, 96}));
}

TEST_F(Video, ThatIsFollowedByAnotherStreamSaysSo) {
    const std::string first = test::content_of(film("a.ts"));
    for (const Reading& twice : {read_content(first + first), read_through_pipe(folder / "content")}) {
        EXPECT_EQ(twice.frames.size(), 10);
        EXPECT_THAT(twice.errors, IsEmpty());
    }
    const Reading joined = read_content(first + test::content_of(film("-mpegts_start_pid 500 a.ts", "crop=96:70", 20)));
    EXPECT_EQ(joined.frames.size(), 5);
    EXPECT_THAT(joined.errors, ElementsAre(HasSubstr("another video stream follows")));
}

TEST_F(Video, MayChangeItsSize) {
    const std::string small = test::content_of(film("-pix_fmt yuv420p a.h264"));
    const Reading reading = read_content(small + test::content_of(film("-pix_fmt yuv444p a.h264", "crop=120:90")));
    ASSERT_EQ(reading.frames.size(), 10);
    EXPECT_EQ(reading.frames[4].size(), (Size{96, 70}));
    EXPECT_EQ(reading.frames[5].size(), (Size{120, 90}));
}

TEST_F(Video, IsWholeThoughItsSoundIsLongerOrItsStartIsCutOff) {
    film("-g 5 -c:v libx264 a.ts", "crop=96:70:n:170", 20);
    for (const std::string name : {"b.mkv", "b.mp4"}) {
        run("ffmpeg -nostdin -v error -f lavfi -i sine=d=4 -i a.ts -c:v copy -map 0 -map 1 " + name);
        const Reading reading = read(folder / name);
        EXPECT_EQ(reading.frames.size(), 20) << name;
        EXPECT_THAT(reading.errors, IsEmpty()) << name;
    }
    const std::string stream = test::content_of(folder / "a.ts");
    const Reading joined_late = read_content(stream.substr(stream.size() / 188 / 3 * 188));
    EXPECT_EQ(joined_late.frames.size(), 10);
    EXPECT_THAT(joined_late.errors, IsEmpty());
}

TEST_F(Video, CutAnywhereKeepsItsWholeFramesAndReportsTheRest) {
    const std::string header = "YUV4MPEG2 W2 H2\n";
    const std::string frame = "FRAME\nlumauv";
    const std::string video = header + frame + frame;
    for (std::size_t length = header.size(); length <= video.size(); ++length) {
        const Reading reading = read_content(video.substr(0, length));
        EXPECT_EQ(reading.frames.size(), (length - header.size()) / frame.size());
        const bool is_whole = (length - header.size()) % frame.size() == 0;
        EXPECT_EQ(reading.errors,
                  std::vector<std::string>(is_whole ? 0 : 1, "cannot decode the Y4M video: it is truncated"))
            << length;
    }
}

TEST_F(Video, ThatBreaksOffSaysSoAfterTheFramesThatAreThere) {
    std::mt19937 random{1};
    for (const char* options : {"-g 1 -movflags faststart a.mp4", "-g 1 a.mkv", "-g 1 a.avi", "a.gif", "-g 1 a.flv",
                                "-g 1 -q 2 a.wmv", "-g 1 a.ogv"}) {
        const std::string file = test::content_of(film(options, "crop=96:70:9*n:170", 10));
        const Reading whole = read_content(file);
        for (int i = 0; i < 10; ++i) {
            const int size = static_cast<int>(file.size());
            const Reading cut = read_content(file.substr(0, between(random, size * 6 / 10, size * 9 / 10)));
            EXPECT_THAT(cut.errors, ElementsAre(HasSubstr("it is truncated"))) << options;
            ASSERT_THAT(cut.frames, ::testing::Not(IsEmpty())) << options;
            EXPECT_TRUE(same_pixels(cut.frames.back().view(), whole.frames.at(cut.frames.size() - 1).view()));
        }
    }
}

TEST_F(Video, ThatBreaksOffInItsHeaderSaysSo) {
    const std::string file = test::content_of(film("-movflags faststart a.mp4", "crop=96:70:9*n:170", 10));
    EXPECT_THAT(read_content(file.substr(0, 300)).errors, ElementsAre(HasSubstr("it is truncated")));
}

TEST_F(Video, ThatStatesNoLengthSaysSoIfItBreaksOffWithinAPacket) {
    std::mt19937 random{3};
    for (const auto& [options, packet_bytes] : {std::pair{"a.ts", 188},
                                                {"a.m2ts", 192},
                                                {"-c:v mpeg2video a.mpg", 2048},
                                                {"a.vob", 2048},
                                                {"a.nut", 188},
                                                {"-seekable 0 a.wmv", 3200}}) {
        const std::string file = test::content_of(film(std::string{"-g 1 -q 2 "} + options, "crop=96:70:9*n:170", 10));
        const int packets = static_cast<int>(file.size()) / packet_bytes;
        for (int i = 0; i < 4; ++i) {
            const int length =
                between(random, packets * 6 / 10, packets * 8 / 10) * packet_bytes + between(random, 20, 180);
            for (const Reading& cut : {read_content(file.substr(0, length)), read_through_pipe(folder / "content")}) {
                EXPECT_GE(cut.frames.size(), 4) << options << length;
                EXPECT_THAT(cut.errors, ::testing::Contains(HasSubstr("it is truncated"))) << options << length;
            }
        }
    }
}

TEST_F(Video, IsNotTakenForDamagedForGapsInItsTimesOrForPadding) {
    const auto expect_whole = [&](const std::string& file, std::size_t frames) {
        const Reading reading = read_content(file);
        EXPECT_EQ(reading.frames.size(), frames);
        EXPECT_THAT(reading.errors, IsEmpty());
    };
    for (const std::string options :
         {"a.ts", "a.m2ts", "a.vob", "-c:v mpeg2video -f vcd -muxrate 1411200 -packetsize 2324 a.mpg", "a.wmv", "a.wtv",
          "-write_index 0 a.nut"}) {
        SCOPED_TRACE(options);
        const std::string file =
            test::content_of(film("-q 1 -fps_mode vfr " + options, "crop=96:70:9*n:170,setpts=N*N", 8));
        expect_whole(file, 8);
        if (!options.ends_with("nut")) expect_whole(file + std::string(100, '\0'), 8);
    }
    const std::string file = test::content_of(film("-g 1 -q 2 a.vob"));
    const std::string padding(3000, '\0');
    expect_whole(file.substr(0, 4096) + padding + file.substr(4096), 5);
    expect_whole(file + padding + file, 10);
}

TEST_F(Video, ThatHasAnotherJoinedToItIsReadOnOrSaysSo) {
    for (const char* options : {"a.mp4", "-movflags faststart a.mp4", "-g 2 -movflags frag_keyframe+empty_moov a.mp4",
                                "a.flv", "a.wmv", "a.mkv", "a.avi", "a.vob"}) {
        const std::string file = test::content_of(film(options));
        EXPECT_THAT(read_content(file).errors, IsEmpty()) << options;
        const Reading joined = read_content(file + file);
        EXPECT_GE(joined.frames.size(), 5) << options;
        if (joined.frames.size() == 10) continue;
        EXPECT_THAT(joined.errors, ::testing::Contains(HasSubstr("another file is joined to its end"))) << options;
    }
}

TEST_F(Video, SaysThatFramesAreLostWhereTheirHeadersAreWipedOut) {
    for (const auto& [options, header] :
         {std::pair{"-c:v mjpeg a.avi", "00dc"}, std::pair{"-g 1 -movflags frag_keyframe+empty_moov a.mp4", "moof"}}) {
        std::string file = test::content_of(film(options));
        const std::size_t place = file.find(header, file.size() * 6 / 10);
        file.replace(place - 4, 12, 12, '\0');
        const Reading reading = read_content(file);
        EXPECT_LT(reading.frames.size(), 5) << options;
        EXPECT_THAT(reading.errors, ::testing::Not(IsEmpty())) << options;
    }
}

TEST_F(Video, SaysThatItsLastFramesAreLostWhereOnlySoundFollows) {
    film("-g 1 -q 2 silent.vob", "crop=96:70:9*n:170", 10);
    run("ffmpeg -nostdin -v error -i silent.vob -f lavfi -i sine=d=3 -c:v copy a.vob");
    std::string file = test::content_of(folder / "a.vob");
    constexpr std::size_t pack_bytes = 2048;
    const std::size_t last_pack = file.rfind(std::string{"\0\0\1\xe0", 4}) / pack_bytes * pack_bytes;
    const std::size_t count = (last_pack / pack_bytes / 2) * pack_bytes;
    file.replace(last_pack + pack_bytes - count, count, count, '\0');
    const Reading reading = read_content(file);
    EXPECT_LT(reading.frames.size(), 10);
    EXPECT_THAT(reading.errors, ::testing::Contains(HasSubstr("may be lost")));
}

TEST_F(Video, GoesOnAfterAFrameThatCannotBeDecoded) {
    std::string file = test::content_of(film("-c:v png a.mov"));
    file[file.find("\x89PNG", file.find("\x89PNG") + 1)] = 'x';
    const Reading reading = read_content(file);
    ASSERT_EQ(reading.results.size(), 5);
    EXPECT_THAT(reading.results[1].error, HasSubstr("cannot decode the MP4 or QuickTime video"));
    EXPECT_THAT(reading.times, are_times({0, 0.2, 0.3, 0.4}));
}

TEST_F(Video, WithRandomDamageEndsWithFramesOrErrors) {
    std::mt19937 random{2};
    for (const char* options : {"a.mp4", "a.mkv", "a.avi", "a.ts", "a.gif"}) {
        const std::string file = test::content_of(film(options));
        for (int i = 0; i < 20; ++i) {
            std::string damaged = file;
            damaged.replace(between(random, 0, static_cast<int>(file.size()) - 4), 4, random_bytes(random, 4));
            EXPECT_THAT(results_of(folder.write("damaged", damaged)), ::testing::Not(IsEmpty())) << options << i;
        }
    }
}

TEST_F(Video, PastALimitOrWithoutPicturesIsRefused) {
    EXPECT_THAT(read_content("YUV4MPEG2 W16000 H16000\n").errors,
                ElementsAre(HasSubstr("over the limit of 250000000 pixels")));
    run("ffmpeg -nostdin -v error -f lavfi -i sine=d=1 -i '" TANDEM_SAMPLE_PHOTO
        "' -c:v copy -disposition:v attached_pic song.m4a");
    EXPECT_THAT(read(folder / "song.m4a").errors, ElementsAre(HasSubstr("it has no video stream")));
}

TEST_F(Video, NeverOpensWhatItNames) {
    const std::string target = film("target.ts");
    const std::string playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n" + target + "\n#EXT-X-ENDLIST\n";
    const std::string manifest = R"(<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static"><Period>)"
                                 R"(<AdaptationSet contentType="video"><Representation><BaseURL>)" +
                                 target + "</BaseURL></Representation></AdaptationSet></Period></MPD>";
    const int openings = inotify_init1(IN_NONBLOCK);
    ASSERT_GE(inotify_add_watch(openings, target.c_str(), IN_OPEN), 0);
    const auto was_opened = [&] {
        std::array<char, 4096> events{};
        return ::read(openings, events.data(), events.size()) > 0;
    };
    // FFmpeg looks past an ID3 tag, so the signatures alone would not do.
    const std::string tag{"ID3\3\0\0\0\0\0\0", 10};
    for (const std::string& content :
         {playlist, tag + playlist, manifest, std::string{"ffconcat version 1.0\nfile target.ts\n"}}) {
        for (const char* name : {"list.m3u8", "list.mp4"}) {
            EXPECT_THAT(read(folder.write(name, content)).errors, ElementsAre(HasSubstr("the file is "))) << content;
        }
    }
    for (const std::string& name : {"file:" + target, "concat:" + target})
        EXPECT_THAT(read(name).errors, ElementsAre(HasSubstr("cannot open the file")));
    EXPECT_FALSE(was_opened());
    EXPECT_EQ(read(target).frames.size(), 5);
    EXPECT_TRUE(was_opened());
    close(openings);
}

TEST_F(Video, ComesThroughAPipeUnlessItsIndexComesLast) {
    for (const char* options : {"a.mkv", "a.ts", "-movflags faststart a.mp4"}) {
        const Reading reading = read_through_pipe(film(options));
        EXPECT_EQ(reading.frames.size(), 5) << options;
        EXPECT_THAT(reading.errors, IsEmpty()) << options;
    }
    EXPECT_THAT(read_through_pipe(film("-c:v png a.mov", "null")).errors,
                ElementsAre(HasSubstr("must be given as a file")));
}

TEST_F(Video, GivesEachResultBeforeTheNextFrameArrives) {
    ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
    for (const char* devices : {"cpu", "cpu:threads=1"}) {
        std::counting_semaphore<> answered{0};
        const std::jthread camera{[&] {
            std::ofstream pipe{folder / "pipe"};
            pipe << "YUV4MPEG2 W30 H30 Cmono\n";
            for (int frame = 0; frame < 20; ++frame) {
                pipe << "FRAME\n" << std::string(30 * 30, 'x') << std::flush;
                answered.acquire();
            }
        }};
        Runtime chosen{devices};
        int frames = 0;
        BatchDetector batch{chosen, cascade, {}, [&](const PictureResult& result) {
                                EXPECT_EQ(result.frame, frames++);
                                answered.release();
                            }};
        batch.push(Input{folder / "pipe"});
        batch.wait();
        EXPECT_EQ(frames, 20);
    }
}

}  // namespace
}  // namespace tandem::haar
