#include "command_fixture.hpp"

#include <tandem/haar/detector.hpp>
#include <tandem/haar/image_file.hpp>
#include <tandem/runtime/runtime.hpp>

#include <nlohmann/json.hpp>

#include <map>
#include <random>

namespace tandem::cli {
namespace {

using Json = nlohmann::ordered_json;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Lt;
using ::testing::MatchesRegex;
using ::testing::StartsWith;

std::vector<std::string> keys_of(const Json& object) {
    std::vector<std::string> keys;
    for (const auto& item : object.items()) keys.push_back(item.key());
    return keys;
}

std::vector<haar::Detection> detections_in(const Json& report) {
    std::vector<haar::Detection> boxes;
    for (const Json& box : report.at("detections")) {
        boxes.push_back({box.at("x"), box.at("y"), box.at("width"), box.at("height"), box.at("neighbors")});
    }
    return boxes;
}

class DetectCommand : public CommandTest {
protected:
    Json report_on_face(Arguments options = {}) const {
        options.insert(options.begin(), {"detect", "face.jpg", "--json"});
        return Json::parse(output_of(options));
    }

    std::vector<haar::Detection> library_finds(const haar::DetectOptions& options = {},
                                               std::string_view model = haar::Cascade::default_name) const {
        Runtime runtime{"cpu"};
        haar::Detector detector{runtime, haar::Cascade::load(model)};
        return detector.detect(haar::read_image(folder / "face.jpg").view(), options).detections;
    }
};

TEST_F(DetectCommand, PrintsTheDocumentedJson) {
    const Json report = report_on_face();
    ASSERT_THAT(keys_of(report), ElementsAre("file", "width", "height", "ms", "detections", "devices"));
    EXPECT_EQ(report["file"], "face.jpg");
    EXPECT_EQ(report["width"], 512);
    EXPECT_EQ(report["height"], 600);
    EXPECT_GT(report["ms"], 0);
    EXPECT_THAT(keys_of(report["detections"].at(0)), ElementsAre("x", "y", "width", "height", "neighbors"));
    EXPECT_EQ(detections_in(report), library_finds());
    ASSERT_EQ(report["devices"].size(), 1);
    EXPECT_EQ(report["devices"][0].at("name"), "cpu");
    EXPECT_GT(report["devices"][0].at("windows"), 0);
}

TEST_F(DetectCommand, PrintsATableByDefault) {
    const std::vector<haar::Detection> faces = library_finds();
    ASSERT_EQ(faces.size(), 1);
    std::string row;
    for (const int value : {faces[0].x, faces[0].y, faces[0].width, faces[0].height, faces[0].neighbors}) {
        row += " +" + std::to_string(value);
    }
    EXPECT_THAT(lines_of(output_of({"detect", "face.jpg"})),
                ElementsAre(MatchesRegex("face.jpg: 512x600, 1 detection in [0-9.]+ ms"),
                            MatchesRegex(" +x +y +width +height +neighbors"), MatchesRegex(row),
                            MatchesRegex(" +device +windows +share"), MatchesRegex(" +cpu +[0-9]+ +100.0%")));
}

TEST_F(DetectCommand, SucceedsWhenNothingIsFound) {
    EXPECT_THAT(output_of({"detect", "blank.pgm"}), StartsWith("blank.pgm: 40x30, 0 detections in "));
    EXPECT_EQ(Json::parse(output_of({"detect", "blank.pgm", "--json"})).at("detections"), Json::array());
}

TEST_F(DetectCommand, HandsEachOptionToTheDetector) {
    const std::pair<Arguments, haar::DetectOptions> cases[] = {
        {{"--min-neighbors", "0"}, {.min_neighbors = 0}},
        {{"--scale-factor=1.3"}, {.scale_factor = 1.3}},
        {{"--min-size", "230x20"}, {.min_size = {230, 20}}},
        {{"--max-size", "200x500"}, {.max_size = {200, 500}}},
    };
    const std::vector<haar::Detection> by_default = library_finds();
    for (const auto& [arguments, options] : cases) {
        const std::vector<haar::Detection> found = detections_in(report_on_face(arguments));
        EXPECT_EQ(found, library_finds(options)) << arguments[0];
        EXPECT_NE(found, by_default) << arguments[0];
    }
    EXPECT_EQ(detections_in(report_on_face({"--cascade", "eye"})), library_finds({}, "eye"));
    EXPECT_EQ(detections_in(report_on_face({"--gpu-stages", "auto"})), by_default);
}

TEST_F(DetectCommand, SearchesTheEqualizedPictureIfAsked) {
    const std::vector<haar::Detection> found = detections_in(report_on_face({"--equalize", "--min-neighbors", "0"}));
    EXPECT_NE(found, library_finds({.min_neighbors = 0}));
    haar::write_image(folder / "equalized.pgm", haar::equalize(haar::read_image(folder / "face.jpg").view()).view());
    EXPECT_EQ(found,
              detections_in(Json::parse(output_of({"detect", "equalized.pgm", "--min-neighbors", "0", "--json"}))));
}

TEST_F(DetectCommand, PrefersTheDevicesOptionToTheVariable) {
    const Json report = report_on_face({"--devices", "emulated", "--min-size", "100x100"});
    ASSERT_EQ(report.at("devices").size(), 1);
    EXPECT_THAT(report["devices"][0].at("name").get<std::string>(), StartsWith("emulated"));
}

TEST_F(DetectCommand, ShowsTheSurvivorsOfAStageCutAsTheCpusWindows) {
    const Json whole = report_on_face({"--min-size", "100x100"});
    const Json cut = report_on_face({"--min-size", "100x100", "--devices", "cpu,emulated", "--gpu-stages", "3"});
    EXPECT_EQ(detections_in(cut), detections_in(whole));
    const std::int64_t positions = whole.at("devices").at(0).at("windows");
    EXPECT_THAT(cut.at("devices").at(0).at("windows").get<std::int64_t>(), AllOf(Ge(1), Lt(positions)));
    EXPECT_EQ(cut.at("devices").at(1).at("windows"), positions);
}

TEST_F(DetectCommand, RepeatsTheSearchAndReportsOneRun) {
    const Json repeated = report_on_face({"--repeat", "21", "--trace", "trace.json"});
    const Json trace = Json::parse(test::content_of(folder / "trace.json"));
    std::map<std::int64_t, double> starts_ms;
    for (const Json& event : trace.at("traceEvents")) {
        if (event.value("name", "") == "haar search" && event.at("ph") == "X")
            starts_ms[event.at("args").at("task")] = event.at("ts").get<double>() / 1000;
    }
    ASSERT_EQ(starts_ms.size(), 21);
    // 19 whole runs lie between the first search and the last, and 9 of them took the median or longer.
    EXPECT_GT(starts_ms.rbegin()->second - starts_ms.begin()->second, 9 * repeated.at("ms").get<double>());
    const Json once = report_on_face();
    EXPECT_EQ(repeated.at("detections"), once.at("detections"));
    EXPECT_EQ(repeated.at("devices"), once.at("devices"));
}

TEST_F(DetectCommand, GoesOnPastABadFileInInputOrder) {
    const Outcome outcome = tandem({"detect", "face.jpg", "--json", "absent.png", "blank.pgm"});
    EXPECT_EQ(outcome.exit_code, 1);
    const std::vector<std::string> lines = lines_of(outcome.output);
    ASSERT_EQ(lines.size(), 3);
    EXPECT_EQ(Json::parse(lines[0]).at("file"), "face.jpg");
    EXPECT_EQ(Json::parse(lines[2]).at("width"), 40);
    const Json failure = Json::parse(lines[1]);
    ASSERT_THAT(keys_of(failure), ElementsAre("file", "error"));
    EXPECT_EQ(failure["file"], "absent.png");
    EXPECT_EQ(outcome.errors, "tandem: " + failure["error"].get<std::string>() + "\n");
}

TEST_F(DetectCommand, SearchesAJpegThatLacksItsEndAndSaysSo) {
    const std::string photo = test::content_of(folder / "face.jpg");
    folder.write("short.jpg", photo.substr(0, photo.size() - 200));
    const std::string warning = "short.jpg: its end is missing; what is there was searched";
    const Outcome outcome = tandem({"detect", "short.jpg", "--json"});
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_EQ(outcome.errors, "tandem: " + warning + "\n");
    EXPECT_EQ(Json::parse(outcome.output).at("warning"), warning);
    EXPECT_EQ(detections_in(Json::parse(outcome.output)), library_finds());

    folder.write("face.jpg", photo.substr(0, photo.size() - 2));
    EXPECT_FALSE(report_on_face().contains("warning"));
}

TEST_F(DetectCommand, TakesNamesThatLookLikeSyntax) {
    const Arguments names{"[a,b]", "devices", "[c]", "--json", "-x"};
    for (const std::string& name : names) std::filesystem::copy_file(folder / "blank.pgm", folder / name);
    Arguments files;
    for (const std::string& line :
         lines_of(output_of({"detect", "[a,b]", "devices", "--json", "[c]", "--", "--json", "-x"}))) {
        files.push_back(Json::parse(line).at("file"));
    }
    EXPECT_EQ(files, names);
}

TEST_F(DetectCommand, ShowsOddNamesAsText) {
    const std::string name = "caf\xc3\xa9 \"\xff\x1b[2J\n\xc2\x9b\xc0\xaf\xe2\x82";
    const std::string shown =
        "caf\xc3\xa9 \""
        R"(\xff\x1b[2J\x0a\xc2\x9b\xc0\xaf\xe2\x82: )";
    expect_refusal({"detect", name}, 1, shown);
    std::filesystem::copy_file(folder / "blank.pgm", folder / name);
    EXPECT_THAT(output_of({"detect", name}), StartsWith(shown));
    EXPECT_THAT(Json::parse(output_of({"detect", name, "--json"})).at("file").get<std::string>(),
                StartsWith("caf\u00e9 \"\ufffd\x1b[2J\n\u009b\ufffd"));
}

TEST_F(DetectCommand, GivesOneLineOfValidJsonAndOneMessageForANameOfAnyBytes) {
    std::mt19937 random{1};
    Arguments arguments{"detect", "--json", "--"};
    constexpr int names = 300;
    for (int i = 0; i < names; ++i) {
        std::string& name = arguments.emplace_back("absent");
        for (int length = 0; length < 12; ++length) name += static_cast<char>(1 + random() % 255);
    }
    const Outcome outcome = tandem(arguments);
    const std::vector<std::string> lines = lines_of(outcome.output);
    EXPECT_EQ(lines.size(), names);
    for (const std::string& line : lines) {
        EXPECT_TRUE(Json::accept(line)) << line;
        EXPECT_THAT(line, Each(AllOf(Ge(' '), Lt('\x7f'))));
    }
    EXPECT_EQ(lines_of(outcome.errors).size(), names);
    // Writing it as JSON is a check that it is valid UTF-8, and spells any control character as \u00NN.
    EXPECT_THAT(Json(outcome.errors).dump(), ::testing::Not(HasSubstr("\\u00")));
}

}  // namespace
}  // namespace tandem::cli
