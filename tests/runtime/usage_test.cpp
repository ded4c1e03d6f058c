#include "kernels.hpp"

#include <support/devices.hpp>
#include <support/errors.hpp>

#include <cstdlib>

namespace tandem {
namespace {

class Usage : public ::testing::Test {
protected:
    template <int Dimensions, class... Arguments>
    void dispatch(const Grid<Dimensions>& grid, const Arguments&... arguments) {
        queue.dispatch(
            grid, [](Item<Dimensions>, auto...) {}, arguments...);
    }

    Runtime runtime{"cpu"};
    Queue queue{runtime};
    Buffer<int> data{runtime, 12};
};

TEST_F(Usage, ImpossibleSizesAreRefusedByName) {
    const Index huge = Index{1} << 40;
    EXPECT_THROW_SAYING(dispatch(Grid{-1}), UsageError, "grid size -1 is negative");
    EXPECT_THROW_SAYING(dispatch(Grid{huge, huge, 0}), UsageError, "overflows");
    EXPECT_THROW_SAYING(dispatch(Grid{9, 9}.workgroup(64, 32)), UsageError, "workgroup 64 x 32 is too large");
    EXPECT_THROW_SAYING(dispatch(Grid{9, 9}.workgroup(0, 2)), UsageError, "has an extent below 1");
    EXPECT_THROW_SAYING(dispatch(Grid{9, 9, 9}.workgroup(1, 1, 65)), UsageError, "too deep");
    EXPECT_THROW_SAYING(dispatch(Grid{9}.scratch(huge)), UsageError, "scratch size");
    EXPECT_THROW_SAYING(dispatch(Grid{9}, work(0)), UsageError, "work hint");
    EXPECT_THROW_SAYING(Buffer<int>(runtime, -5), UsageError, "buffer size -5 is negative");
    EXPECT_THROW_SAYING(Buffer<int>(runtime, Index{1} << 61), UsageError, "overflows");
    EXPECT_THROW_SAYING(Queue(runtime, {.capacity = 3}), UsageError, "not a power of two");
    queue.wait();
}

TEST_F(Usage, WorkHintsMultiply) {
    dispatch(Grid{9}, work(1e60), work(1e-60), work(1e60));
    EXPECT_THROW_SAYING(dispatch(Grid{9}, work(1e60), work(1e60)), UsageError, "work hint");
}

TEST_F(Usage, OptionsKeepTheTemporariesThatTheyWereGiven) {
    const auto name = named(std::string(40, 'x'));
    const auto policy = with_policy(one_device(cpu_device));
    const auto earlier = after(queue.submit([] { throw Error("planted"); }), Event{});
    const auto others = after(std::vector{queue.submit([] {})});
    dispatch(Grid{9}, name, policy, others);
    EXPECT_THROW_SAYING(queue.submit([] {}, name, earlier).wait(), Error, std::string(40, 'x'));
    queue.wait();
}

TEST_F(Usage, AQueueIsEnoughToMakeABuffer) {
    Buffer<int> temporary{queue, 100};
    queue.dispatch(Grid{100}, test::Iota{}, writes(temporary, each));
    EXPECT_EQ(temporary.read()[99], 99);
    EXPECT_THROW_SAYING(Buffer<int>(queue, -5), UsageError, "buffer size -5 is negative");
}

TEST_F(Usage, AccessesThatCannotWorkAreRefusedByName) {
    Runtime other{"cpu"};
    const Buffer<int> foreign{other, 12};
    const Buffer<int> matrix{runtime, {4, 3}};
    const Buffer<int> empty;
    AppendList<int> list{runtime};
    EXPECT_THROW_SAYING(dispatch(Grid{13}, reads(data), reads(data, each), named("k")), UsageError,
                        "access 2 of kernel");
    EXPECT_THROW_SAYING(dispatch(Grid{13}, reads(data, each)), UsageError, "the grid is larger than the buffer");
    EXPECT_THROW_SAYING(dispatch(Grid{5, 2}, reads(matrix, each)), UsageError, "the grid is larger than the buffer");
    EXPECT_THROW_SAYING(dispatch(Grid{4}, reads(matrix, rows)), UsageError, "more rows than the buffer");
    EXPECT_THROW_SAYING(dispatch(Grid{5, 2}, reads(data, each)), UsageError, "no multiple");
    EXPECT_THROW_SAYING(dispatch(Grid{1}, reads(data, Range{5, 13})), UsageError, "not inside the buffer");
    EXPECT_THROW_SAYING(dispatch(Grid{12}, updates(data, halo(1))), UsageError, "a halo can only be read");
    EXPECT_THROW_SAYING(dispatch(Grid{12}, reads(foreign)), UsageError, "another runtime");
    EXPECT_THROW_SAYING(dispatch(Grid{12}, reads(empty)), UsageError, "holds nothing");
    EXPECT_THROW_SAYING(dispatch(Grid{list}, appends(list)), UsageError, "a list that it appends to");
    queue.wait();
}

TEST_F(Usage, RunningOutOfHostMemoryIsAnErrorThatTheRuntimeSurvives) {
    Buffer<char> absurd{runtime, Index{1} << 60};
    EXPECT_THROW_SAYING(absurd.write(), Error, "out of host memory");
    EXPECT_THROW_SAYING(queue.submit([] {}, writes(absurd)).wait(), Error, "out of host memory");
    EXPECT_EQ(data.read()[11], 0);
}

TEST(Devices, ComeFromTheArgumentOrElseTheEnvironment) {
    using ::testing::ElementsAre;
    using ::testing::Field;
    setenv("TANDEM_DEVICES", "emulated,cpu:threads=3", 1);
    const std::vector<DeviceInfo> devices = Runtime{}.devices();
    EXPECT_THAT(devices, ElementsAre(Field(&DeviceInfo::compute_units, 3), Field(&DeviceInfo::name, "emulated0")));
    EXPECT_THAT(Runtime{"emulated4"}.devices(), ElementsAre(Field(&DeviceInfo::name, "emulated4")));
    setenv("TANDEM_DEVICES", "abacus", 1);
    EXPECT_THROW_SAYING(Runtime{}, UsageError, "TANDEM_DEVICES: unknown device 'abacus'");
    unsetenv("TANDEM_DEVICES");
}

TEST(Devices, AllMeansTheCpuAndWhicheverGpusThereAre) {
    const Runtime runtime{"all"};
    EXPECT_EQ(runtime.started_devices().front().kind, DeviceKind::cpu);
    if (test::why_unavailable("gpu")) {
        EXPECT_EQ(runtime.devices().size(), 1U);
        EXPECT_THAT(runtime.missing_devices().at(0).reason, ::testing::ContainsRegex("GPU|device|driver"));
    } else {
        EXPECT_EQ(runtime.devices().at(1).name, "gpu0");
    }
    EXPECT_THROW_SAYING(Runtime{"gpu62"}, Error, "device 'gpu62' is not available: ");
}

}  // namespace
}  // namespace tandem
