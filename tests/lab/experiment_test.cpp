#include "made_up.hpp"

#include <support/devices.hpp>
#include <support/errors.hpp>
#include <support/scratch_folder.hpp>

namespace tandem::lab {
namespace {

using ::testing::HasSubstr;
using ::testing::SizeIs;

/// A user's own kernel.
Subject squares(int error = 0) {
    return {"squares", {100, 1000}, [error](Runtime& runtime, Index size, Placement placement) {
                const auto queue = std::make_shared<Queue>(runtime);
                const auto out = std::make_shared<Buffer<Index>>(runtime, size, placement);
                const auto run = [=] {
                    queue->dispatch(
                        Grid{size}, [error](Item<1> i, View<Index> to) { to[i] = i[0] * i[0] + error; },
                        writes(*out, each));
                    out->read();
                };
                return Job{{}, run, [=] { return out->read()[size - 1] == (size - 1) * (size - 1); }};
            }};
}

double median_of(const Point& point) {
    return summarize(point.samples).median;
}

TEST(Experiments, SweepAUsersKernelAndKeepRawSamples) {
    const Options options{.devices = "cpu:threads=1,emulated", .repeat = 3, .hold_seconds = 0.1};
    const Result overhead = run("overhead", squares(), options);
    EXPECT_EQ(overhead.way, Way::measured);
    EXPECT_THAT(overhead.notes, ::testing::Contains(HasSubstr("not a GPU's")));
    EXPECT_THAT(overhead.versions, ::testing::Contains(::testing::Key("Tandem")));
    const Figure& by_size = figure_about(overhead, "squares: time by size");
    ASSERT_THAT(by_size.series, SizeIs(3));
    for (const Series& series : by_size.series) {
        ASSERT_THAT(series.points, SizeIs(2));
        EXPECT_THAT(series.points[1], ::testing::FieldsAre(1000, "", SizeIs(3)));
    }
    EXPECT_THAT(overhead.advice, SizeIs(2));
    EXPECT_THAT(figure_about(run("split", squares(), options), "by share").series.at(0).points, SizeIs(11));
}

TEST(Experiments, ShowMissingSensorsAndGpusAsMissing) {
    const Options options{.devices = "cpu", .repeat = 1, .hold_seconds = 0.1, .power = {.sysfs = "/no/such/folder"}};
    const Result power = run("power", squares(), options);
    EXPECT_THAT(figure_about(power, "energy of a run").series, SizeIs(0));
    EXPECT_THAT(figure_about(power, "energy of a run").finding, HasSubstr("no energy sensor"));
    EXPECT_THAT(figure_about(power, "squares: rate").series.at(0).points, SizeIs(3));
    EXPECT_THAT(run("prefetch", options).figures.at(0).finding, HasSubstr("no GPU"));
}

TEST(Experiments, ShowThatLeastEnergyLeavesBriefSearchesToAFarFasterGpu) {
    const Result power = run("power", {.platform = Platform::load("h200")});
    const std::vector<Point> rates = figure_about(power, "detector: rate").series.at(0).points;
    const auto rate_of = [&](const std::string& label) {
        return std::ranges::find(rates, label, &Point::label)->samples.at(0);
    };
    EXPECT_GT(rate_of("both, least energy"), 0.95 * rate_of("GPU"));
}

TEST(Experiments, FailIfAResultIsWrong) {
    EXPECT_THROW_SAYING(run("split", squares(1), {.devices = "cpu"}), Error,
                        "'squares' gave a wrong result at size 1000");
    EXPECT_THROW_SAYING(run("split", squares(1), {.devices = "cpu", .platform = round_platform()}), Error,
                        "wrong result");
}

TEST(Experiments, RefuseWhatCannotWork) {
    EXPECT_THROW_SAYING(run("speed"), UsageError, "they are memory, overhead, haar-stages, split, power and prefetch");
    EXPECT_THROW_SAYING(run("memory", squares()), UsageError, "only its own kernels");
    EXPECT_THROW_SAYING(run("split", {.repeat = 0}), UsageError, "repeat");
    EXPECT_THROW_SAYING(run("split", Subject{"x", {5, 5}, squares().make}), UsageError, "sizes that rise");
    EXPECT_THROW_SAYING(run("split", Subject{"x", {5}, [](Runtime&, Index, Placement) { return Job{}; }}), UsageError,
                        "a job needs");
    EXPECT_THROW_SAYING(run("split", one_kernel(1, 8), {}), UsageError, "name a platform");
}

TEST(Experiments, FindTheBestSplitOfARecording) {
    const Result result = run("split", one_kernel(400e9, 8), {.platform = round_platform(), .repeat = 1});
    EXPECT_EQ(result.way, Way::simulated);
    const Figure& figure = result.figures.at(0);
    EXPECT_NEAR(median_of(figure.series[0].points.front()), 4000, 1);
    EXPECT_NEAR(figure.series[1].points.at(0).x, 75, 1);
    EXPECT_NEAR(median_of(figure.series[1].points[0]), 1000, 10);
}

TEST(Experiments, NameWhatBoundsAKernel) {
    const auto bounds = [](const Workload& workload) {
        const std::vector<Advice> advice = run("split", workload, {.platform = round_platform(), .repeat = 1}).advice;
        return std::pair{advice.at(0).bound, advice.at(1).bound};
    };
    EXPECT_EQ(bounds(one_kernel(400e9, 1'000'000)), std::pair(Bound::arithmetic, Bound::arithmetic));
    EXPECT_EQ(bounds(one_kernel(1e9, 1'000'000'000)), std::pair(Bound::memory, Bound::link));
    EXPECT_EQ(bounds(one_kernel(1e4, 8)).second, Bound::overhead);
    Workload narrow = one_kernel(1e9, 8);
    narrow.steps[1].items = 64;
    EXPECT_EQ(bounds(narrow), std::pair(Bound::arithmetic, Bound::too_little_work));
}

class MeasuredStages : public ::testing::TestWithParam<std::pair<const char*, Way>> {};

TEST_P(MeasuredStages, HaveEveryCutAndSayHowTheyWereGot) {
    const auto [devices, way] = GetParam();
    SKIP_WITHOUT_DEVICES(devices);
    const test::ScratchFolder folder;
    const auto photo = folder.write("photo.pgm", "P5 40 40 255 " + std::string(800, 'a') + std::string(800, '\xf0'));
    const Result result = run("haar-stages", {.devices = devices, .repeat = 1, .photo = photo});
    EXPECT_EQ(result.way, way);
    EXPECT_EQ(figure_about(result, "by stages").series.at(0).points.size(), 10);
}

INSTANTIATE_TEST_SUITE_P(On, MeasuredStages,
                         ::testing::Values(std::pair{"cpu,emulated", Way::measured},
                                           std::pair{"cpu,gpu0:units=2", Way::stand_in}),
                         [](const auto& instance) { return test::as_test_name(instance.param.first); });

class OwnExperiments : public ::testing::TestWithParam<Experiment> {};

TEST_P(OwnExperiments, RunSimulatedWithAFindingForEachFigure) {
    const Result result =
        run(GetParam().name, {.devices = "cpu", .platform = Platform::load("llano"), .repeat = 1, .hold_seconds = 1});
    ASSERT_FALSE(result.figures.empty());
    for (const Figure& figure : Result::parse(result.to_json()).figures) {
        EXPECT_FALSE(figure.series.empty()) << figure.title;
        EXPECT_THAT(figure.finding, ::testing::EndsWith("."));
        const bool is_energy = figure.y.unit == "J" || figure.y.unit == "W";
        EXPECT_TRUE(!is_energy || figure.scope == "whole chip") << figure.title;
    }
}

INSTANTIATE_TEST_SUITE_P(Each, OwnExperiments, ::testing::ValuesIn(experiments().begin(), experiments().end()),
                         [](const auto& instance) {
                             return std::string{instance.param.name.substr(0, instance.param.name.find('-'))};
                         });

}  // namespace
}  // namespace tandem::lab
