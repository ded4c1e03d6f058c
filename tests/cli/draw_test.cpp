#include "command_fixture.hpp"

#include <tandem/haar/image_file.hpp>

#include <nlohmann/json.hpp>

namespace tandem::cli {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

using DrawOption = CommandTest;

TEST_F(DrawOption, WritesThePictureWithItsBox) {
    const auto report = nlohmann::json::parse(output_of({"detect", "face.jpg", "--draw", "boxes.png", "--json"}));
    const int left = report.at("detections").at(0).at("x");
    const int top = report["detections"][0].at("y");
    const haar::Image photo = haar::read_image(folder / "face.jpg");
    const haar::Image picture = haar::read_image(folder / "boxes.png");
    ASSERT_EQ(picture.size(), photo.size());
    const auto pixel = [top](const haar::Image& image, int x) {
        return std::vector<int>(image.row(top) + 3 * x, image.row(top) + 3 * (x + 1));
    };
    EXPECT_THAT(pixel(picture, left), ElementsAre(0, 255, 0));
    EXPECT_EQ(pixel(picture, left - 1), pixel(photo, left - 1));
}

TEST_F(DrawOption, FillsAFolderWithAPictureForEachGoodInput) {
    for (const char* name : {"other/blank.pgm", "blank-2.pgm", "scan"}) folder.write(name, "P1 1 1 0");
    const Arguments arguments{"detect",     "blank.pgm", "blank-2.pgm", "other/blank.pgm",
                              "absent.png", "scan",      "--draw",      "new/boxes"};
    EXPECT_EQ(tandem(arguments).exit_code, 1);
    EXPECT_THAT(folder.names("new/boxes"), ElementsAre("blank-2.pgm", "blank-3.pgm", "blank.pgm", "scan.png"));
    EXPECT_EQ(haar::read_image(folder / "new/boxes/blank.pgm").width(), 40);
    EXPECT_EQ(haar::read_image(folder / "new/boxes/blank-3.pgm").width(), 1);
}

using TraceOption = CommandTest;

TEST_F(TraceOption, WritesWhatRanButNeverOverAnInput) {
    output_of({"detect", "face.jpg", "--trace", "trace.json"});
    const auto trace = nlohmann::json::parse(test::content_of(folder / "trace.json"));
    EXPECT_THAT(trace.at("traceEvents").dump(), HasSubstr("haar search"));
    EXPECT_EQ(tandem({"detect", "face.jpg", "--trace", "./face.jpg"}).exit_code, 2);
    folder.write("model.xml", "");
    expect_refusal({"detect", "face.jpg", "--cascade", "model.xml", "--trace", "model.xml"}, 2, "would overwrite");
}

TEST_F(DrawOption, TakesAFolderForOneInputToo) {
    fs::create_directory(folder / "old.png");
    for (const char* destination : {"new/", "old.png"}) {
        output_of({"detect", "blank.pgm", "--draw", destination});
        EXPECT_THAT(folder.names(destination), ElementsAre("blank.pgm"));
    }
}

TEST_F(DrawOption, NeverOverwritesAnInput) {
    fs::create_symlink("face.jpg", folder / "link.jpg");
    fs::create_directory_symlink(".", folder / "here");
    folder.write("other/face.jpg", "P1 1 1 0");
    const Arguments attempts[] = {
        {"detect", "face.jpg", "--draw", "face.jpg"}, {"detect", "face.jpg", "--draw", "other/../face.jpg"},
        {"detect", "face.jpg", "--draw", "here"},     {"detect", "face.jpg", "--draw", "new/../"},
        {"detect", "link.jpg", "--draw", "face.jpg"}, {"detect", "other/face.jpg", "link.jpg", "--draw", "."}};
    for (const Arguments& attempt : attempts) expect_refusal(attempt, 2, "would overwrite the input");
    EXPECT_EQ(test::content_of(folder / "face.jpg"), test::content_of(TANDEM_SAMPLE_PHOTO));
}

TEST_F(DrawOption, RefusesADestinationOfTheWrongKind) {
    expect_refusal({"detect", "face.jpg", "--draw", "boxes.gif"}, 2, "boxes.gif");
    expect_refusal({"detect", "face.jpg", "blank.pgm", "--draw", "boxes.png"}, 2, "a folder for several inputs");
    expect_refusal({"detect", "face.jpg", "--draw", "blank.pgm/boxes/"}, 1, "cannot create the folder");
    EXPECT_THAT(folder.names(), ElementsAre("blank.pgm", "face.jpg"));
}

TEST_F(DrawOption, StillReportsTheBoxesIfThePictureCannotBeWritten) {
    const Outcome outcome = tandem({"detect", "face.jpg", "--draw", "absent/boxes.png"});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.output, HasSubstr("1 detection"));
    EXPECT_THAT(lines_of(outcome.errors), ElementsAre(StartsWith("tandem: absent/boxes.png: cannot create the file")));
}

TEST_F(DrawOption, IsNotOverwrittenByATraceAndNorIsAnInput) {
    expect_refusal({"detect", "face.jpg", "--draw", "out.png", "--trace", "./out.png"}, 2, "overwrite");
    variables.emplace_back("TANDEM_TRACE=face.jpg");
    expect_refusal({"detect", "face.jpg"}, 2, "overwrite");
}

}  // namespace
}  // namespace tandem::cli
