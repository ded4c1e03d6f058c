#include "models.hpp"
#include "oracle.hpp"

#include <tandem/queues/error.hpp>

#include <support/errors.hpp>
#include <support/test_data.hpp>

#include <gmock/gmock.h>

namespace tandem::haar {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

ModelText small_model() {
    return {.stages = {{"0", {{"0 -1 0 0.01", "1 -1"}}}}, .features = {{{"0 0 12 12 -1", "0 0 6 12 2"}}}};
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

std::string small_model_with(const std::string& from, const std::string& to) {
    return replaced(small_model().xml(), from, to);
}

void expect_refusal(const std::string& xml, const std::string& cause) {
    EXPECT_THAT([&] { Cascade::parse(xml); }, ThrowsMessage<Error>(AllOf(HasSubstr(cause), Not(HasSubstr("\n")))));
}

TEST(CascadeLoad, TakesANameOrAPath) {
    for (const std::string& name : {std::string{"fullbody"}, std::string{"haarcascade_fullbody"},
                                    std::string{"haarcascade_fullbody.xml"}, stock_model_file("fullbody").string()}) {
        const Cascade cascade = Cascade::load(name);
        EXPECT_EQ(cascade.window(), (Size{14, 28}));
        EXPECT_EQ(cascade.stage_count(), 30);
    }
}

TEST(CascadeLoad, NamesWhatIsMissing) {
    EXPECT_THROW_SAYING(Cascade::load("unicorn"), Error, "no cascade 'unicorn'");
    EXPECT_THROW_SAYING(Cascade::load("nowhere/eye.xml"), Error, "no cascade file 'nowhere/eye.xml'");
}

TEST(CascadeLoad, NamesTheFileThatIsNoModel) {
    EXPECT_THROW_SAYING(Cascade::load(TANDEM_SAMPLE_PHOTO), Error, "grace_hopper.jpg' is not a usable");
}

TEST(CascadeLoad, ReadsTreesAndTiltedFeaturesInTheOldFormat) {
    Runtime runtime{"cpu"};
    for (const std::string name : {"smile", "frontalface_alt2"}) {
        const auto file = test::test_data("cascades/old_haarcascade_" + name + ".xml");
        if (!file) GTEST_SKIP() << "the models in the old format are not there";
        EXPECT_GT(Comparison(runtime, *file).check(face(), ungrouped), 0U);
    }
}

TEST(CascadeLoad, TakesTheLeavesOfStumpsInOrderWhateverTheLinksSay) {
    Runtime runtime{"cpu"};
    const ModelFile file{small_model_with("0 -1 0 0.01", "-1 0 0 0.01")};
    EXPECT_GT(Comparison(runtime, file.path()).check(face(), ungrouped), 100U);
}

TEST(CascadeParse, PutsUpWithWhatRealFilesHold) {
    const std::string xml = small_model_with("1 -1", "+1. <!-- a -- b \xff --> -.5e+000");
    EXPECT_EQ(Cascade::parse("\xEF\xBB\xBF" + replaced(xml, "\n", "\r\n")).window(), (Size{12, 12}));
}

TEST(CascadeParse, RefusesOtherDocuments) {
    expect_refusal("", "not XML");
    expect_refusal("404: Not Found", "not XML");
    expect_refusal("<!DOCTYPE html><html><body><p>Sign in<br></body></html>", "starts with <html>");
    expect_refusal("<opencv_storage><matrix/></opencv_storage>", "no <stages>");
    expect_refusal(small_model().xml().substr(0, 300), "XML is broken");
    expect_refusal(small_model_with("HAAR", "LBP"), "features are LBP");
}

TEST(CascadeParse, RefusesAFeatureOutsideItsWindow) {
    for (const char* rectangle : {"7 0 6 12", "0 1 6 12", "-1 0 6 12", "6 0 -1 12", "2147483647 0 2 2"}) {
        expect_refusal(small_model_with("0 0 6 12", rectangle), "feature 0: a rectangle lies outside the 12x12 window");
    }
    // Upright, each of these would fit.
    for (const char* rectangle : {"2 0 3 3 1", "6 4 5 5 1"}) {
        ModelText model = small_model();
        model.features = {{{rectangle}, true}};
        expect_refusal(model.xml(), "outside");
    }
}

TEST(CascadeParse, RefusesABrokenTree) {
    const auto with_nodes = [](const char* nodes) { return small_model_with("0 -1 0 0.01", nodes); };
    expect_refusal(with_nodes("1 0 0 0.1  1 -1 0 0.1"), "stage 0: tree 0: it loops at node 1");
    expect_refusal(with_nodes("2 0 0 0.1  0 -1 0 0.1"), "no node 2");
    expect_refusal(with_nodes("1 0 0 0.1  -2 -1 0 0.1"), "no leaf 2");
    expect_refusal(with_nodes("0 -1 1 0.1"), "no feature 1");
    expect_refusal(with_nodes("0 -1 0"), "four numbers");
}

TEST(CascadeParse, RefusesMissingOrMalformedValues) {
    expect_refusal(small_model_with("0.01", "0,01"), "'0,01' is not a number");
    expect_refusal(small_model_with("<width>12", "<width>12.5"), "integer");
    expect_refusal(small_model_with("<width>12", "<width>500"), "window is 500x12");
    expect_refusal(small_model_with("stageThreshold", "other"), "<stageThreshold> is missing");
    expect_refusal(ModelText{.stages = {}, .features = small_model().features}.xml(), "<stages> is empty");
}

TEST(CascadeCut, LeavesTheOriginalWhole) {
    const Cascade cascade = Cascade::load("smile");
    EXPECT_EQ(cascade.first_stages(3).stage_count(), 3);
    EXPECT_EQ(cascade.stage_count(), 20);
    EXPECT_THROW(cascade.first_stages(0), UsageError);
    EXPECT_THROW(cascade.first_stages(21), UsageError);
}

}  // namespace
}  // namespace tandem::haar
