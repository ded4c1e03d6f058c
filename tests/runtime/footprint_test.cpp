// A result does not depend on the devices: a footprint is honoured, or the kernel that breaks it fails.

#include "contract.hpp"
#include "footprint_kernels.hpp"

#include <support/devices.hpp>

#include <array>

namespace tandem::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::ThrowsMessage;

TEST_P(Contract, ASweepInPlaceSeesWhatTheOtherDevicesWroteInTheLast) {
    constexpr Index size = 2000;
    std::vector<int> expected(size, 1);
    Buffer<int> cells{runtime(), expected};
    for (int step = 0; step < 10; ++step) {
        run(queue(), Grid{size}, Sweep{step % 2, 1000}, reads(cells, halo(1)), updates(cells, each));
        for (Index i = 2 - step % 2; i < size - 1; i += 2)
            expected[i] = Sweep::next(expected[i - 1], expected[i], expected[i + 1]);
    }
    EXPECT_EQ(values_of(cells), expected);
}

TEST_P(Contract, AWriteKeepsWhatTheKernelLeavesAlone) {
    Buffer<int> filled{runtime(), 1000, 7};
    Buffer<int> fresh{runtime(), 1000};
    for (Buffer<int>* buffer : {&filled, &fresh}) run(queue(), Grid{1000}, SetSome{2, 1}, writes(*buffer, each));
    EXPECT_EQ(std::ranges::count(values_of(filled), 7), 500);
    EXPECT_EQ(std::ranges::count(values_of(fresh), 0), 500);
}

TEST_P(Contract, ChunksThatWriteTheSameElementLoseNoUpdate) {
    // A few wide bins are shared by some neighbours only, and narrow ones by most.
    for (const Index width : {100'003, 3}) {
        const Tally tally{width};
        Buffer<int> bins{runtime(), 10};
        for (int round = 0; round < 3; ++round) run(queue(), Grid{10 * width}, tally, updates(bins, tally.footprint()));
        EXPECT_THAT(values_of(bins), Each(3 * width));
    }
}

TEST_P(Contract, AForgottenHaloFailsEveryTime) {
    for (const Index size : {50, 300'000}) {
        Buffer<int> in{runtime(), size, 7};
        Buffer<int> out{runtime(), size};
        in.set_name("heights");
        run(queue(), Grid{size}, Move{-1, 0}, reads(in, halo(1)), writes(out, each)).wait();
        for (int round = 0; round < 2; ++round) {
            EXPECT_THAT(
                [&] {
                    run(queue(), Grid{size}, Move{-1, 0}, reads(in, each), writes(out, each)).wait();
                },
                ThrowsMessage<Error>(ContainsRegex("Move touched element [0-9]+ of buffer heights in its "
                                                   "access 1, outside the footprint .* of its slices")));
        }
        EXPECT_THROW_SAYING(out.read(), Error, "outside the footprint");
    }
}

TEST_P(Contract, AForgottenHaloFailsInEveryKindOfKernel) {
    const Buffer<int> in{runtime(), {40, 30}, 1};
    Buffer<int> out{runtime(), {40, 30}};
    Buffer<int> sum{runtime(), 1};
    const auto with_halo = [&](Footprint footprint) {
        return std::array{run(queue(), Grid{40, 30}, FromRowBelow{}, reads(in, footprint), writes(out, each)),
                          run(queue(), Grid{1200}, FromNextByGroup{}, reads(in, footprint), writes(out, each)),
                          run(queue(), Grid{1200}, SumOfNext{}, reads(in, footprint), reduces(sum))};
    };
    for (const Event& wrong : with_halo(each)) EXPECT_THROW_SAYING(wrong.wait(), Error, "outside the footprint");
    // The failures have left nothing behind in the devices.
    for (int round = 0; round < 5; ++round) {
        for (const Event& right : with_halo(halo(1))) right.wait();
        EXPECT_EQ(sum.read()[0], 1199);
    }
}

TEST_P(Contract, AGridOverAnInteriorNeedsAFootprintThatSaysSo) {
    constexpr Index size = 3000;
    Buffer<int> out{runtime(), size, 7};
    EXPECT_THROW_SAYING(run(queue(), Grid{size - 2}, Iota{0, 1}, writes(out, each)).wait(), Error,
                        "outside the footprint");
    run(queue(), Grid{size - 2}, Iota{0, 1}, writes(out, each_from(1))).wait();
    EXPECT_EQ(out.read({size - 2, size - 1})[0], size - 3);
}

TEST_P(Contract, AnIndexPastTheBufferFailsAndTouchesNothingThere) {
    constexpr Index size = 1000;
    // However many other sizes it has had before.
    Buffer<int> roomy{runtime(), size};
    for (Index items = 1; items < 30; ++items) run(queue(), Grid{items}, Iota{}, writes(roomy, each_from(0))).wait();
    for (const Index items : {size + 2, 50 * size}) {
        std::vector<int> memory(items, -1);
        {
            auto small = Buffer<int>::wrap(runtime(), memory.data(), size);
            EXPECT_THROW_SAYING(run(queue(), Grid{items}, Iota{}, writes(small, each_from(0))).wait(), Error,
                                "outside the footprint");
            small.overwrite();
        }
        EXPECT_THAT(std::span{memory}.subspan(size), Each(-1));
    }
}

TEST(FootprintChecks, FindAForgottenHaloBehindAGuardInAReproducibleDispatch) {
    constexpr Index size = 200'000;
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    const Buffer<int> in{runtime, size};
    Buffer<int> out{runtime, size};
    const auto smooth = [](Item<1> i, View<const int> from, View<int> to) {
        if (i[0] > 0 && i[0] < size - 1) to[i] = from[i[0] - 1] + from[i[0] + 1];
    };
    EXPECT_THROW_SAYING(queue.dispatch(Grid{size}, smooth, reads(in, each), writes(out, each), reproducible()).wait(),
                        Error, "outside the footprint");
}

TEST(FootprintChecks, AreRepeatedForOtherArgumentsAmongFloats) {
    struct Shift {
        Index distance;
        float gain;
        void operator()(Item<1> i, View<const float> from, View<float> to) const {
            to[i] = i[0] > 0 ? gain * from[i[0] + distance] : 0;
        }
    };
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    const Buffer<float> in{runtime, 1000};
    Buffer<float> out{runtime, 1000};
    queue.dispatch(Grid{1000}, Shift{0, 1}, reads(in, each), writes(out, each)).wait();
    EXPECT_THROW_SAYING(queue.dispatch(Grid{1000}, Shift{-1, 1}, reads(in, each), writes(out, each)).wait(), Error,
                        "outside the footprint");
}

TEST(FootprintChecks, AWritePastTheScratchMemoryFails) {
    const auto spill = [](Group<1>& group) {
        int* const half = group.scratch<int>(256);
        group.for_each_item([&](GroupItem<1> item) { half[item.rank()] = 1; });
    };
    for (const char* devices : {"cpu", "emulated"}) {
        Runtime runtime{devices};
        Queue queue{runtime};
        EXPECT_THROW_SAYING(queue.dispatch(Grid{5000}.workgroup(512).scratch(1024), spill).wait(), Error,
                            "past its 1024 bytes");
    }
}

TEST_P(Contract, AGraphsKernelsAreHeldToTheirFootprints) {
    Buffer<int> one{runtime(), 500, 1};
    Buffer<int> other{runtime(), 500};
    other.set_name("second");
    Graph graph{runtime()};
    record({}, graph, Grid{500}, Move{}, reads(one, each), overwrites(other, each));
    record({}, graph, Grid{500}, Move{1, 0}, reads(other, each), writes(one, each));
    EXPECT_THAT([&] { queue().replay(graph).wait(); },
                ThrowsMessage<Error>(ContainsRegex("Move touched element [0-9]+ of buffer second in its access 1")));
}

TEST_P(Contract, AHostTaskIsHeldToThePartThatItDeclared) {
    Buffer<int> data{runtime(), 10, 7};
    const Event wrong = queue().submit([](View<int> part) { part[0] = 1; }, writes(data, Range{5, 10}));
    EXPECT_THROW_SAYING(wrong.wait(), Error, "touched element 0 of the buffer in its access 1");
    EXPECT_EQ(data.read({0, 1})[0], 7);
}

TEST_P(Contract, AFootprintFunctionCannotGiveAChunkMoreThanTheGrid) {
    if (!GetParam().equal_shares) GTEST_SKIP() << "the dispatch need not be split";
    Buffer<int> out{runtime(), 1000};
    const Buffer<int> in{runtime(), 1000};
    const auto stray = [](const Chunk& chunk) { return Range{0, chunk.size() == 500 ? 500 : 1000}; };
    EXPECT_THROW_SAYING(run(queue(), Grid{500}, Move{}, reads(in, stray), writes(out, each)).wait(), Error,
                        "gives a chunk elements that it did not give the whole grid");
}

TEST_P(Contract, ALateFailureSparesDataThatWasRewrittenSince) {
    AppendList<int> list{runtime()};
    Buffer<int> data{runtime(), 100};
    for (int round = 0; round < 5; ++round) {
        list.clear();
        const Event broken = run(queue(), Grid{100}, SetAndOverflow{}, writes(data, each), appends(list, at_most(1)));
        run(queue(), Grid{100}, Iota{}, overwrites(data, each));
        EXPECT_THROW_SAYING(broken.wait(), Error, "at_most(1)");
        EXPECT_EQ(values_of(data), counting(100));
    }
}

TEST_P(Contract, ACheckedDispatchRoundsAsTheLaterOnes) {
    if (runtime().devices().size() > 1) GTEST_SKIP() << "devices round differently";
    std::vector<float> values(2000);
    for (Index i = 0; i < std::ssize(values); ++i) values[i] = 1.0F / static_cast<float>(i + 3);
    const Buffer<float> x{runtime(), values};
    const auto result = [&] {
        Buffer<float> out{runtime(), values};
        run(queue(), Grid{out.size()}, MultiplyAdd{}, reads(x, each), updates(out, each));
        return values_of(out);
    };
    const std::vector<float> first = result();
    EXPECT_EQ(result(), first);
}

class CheckedMode : public ::testing::TestWithParam<const char*> {
protected:
    Runtime runtime{{.devices = GetParam(), .policy = fixed_ratio({}), .checked = true}};
    Queue queue{runtime};
};

INSTANTIATE_TEST_SUITE_P(On, CheckedMode, ::testing::Values("cpu", "emulated", "cpu,emulated"),
                         [](const auto& instance) { return as_test_name(instance.param); });

TEST_P(CheckedMode, SeesEveryIndexOfEveryDispatch) {
    Buffer<int> out{runtime, 100'000};
    const auto stray_at = [&](Index wrong) {
        const auto kernel = [wrong](Item<1> i, View<int> all) { all[i[0] == wrong ? -1 : i[0]] = 1; };
        queue.dispatch(Grid{out.size()}, kernel, writes(out, each)).wait();
    };
    stray_at(-1);
    EXPECT_THROW_SAYING(stray_at(77'777), Error, "touched element -1 of");
    EXPECT_THROW_SAYING(queue.submit([](View<int> all) { all[all.size()] = 1; }, writes(out)).wait(), Error,
                        "element 100000 of");
    EXPECT_TRUE(runtime.missing_devices().empty());
}

TEST_P(CheckedMode, HoldsAKernelToOverwritingEveryElement) {
    Buffer<int> out{runtime, 1000, 7};
    out.set_name("marks");
    run(queue, Grid{1000}, SetSome{1, 5}, overwrites(out, each)).wait();
    EXPECT_THAT(
        [&] {
            run(queue, Grid{1000}, SetSome{2, 5}, overwrites(out, each)).wait();
        },
        ThrowsMessage<Error>(ContainsRegex("SetSome did not set element [0-9]*[13579] of buffer marks")));
    const auto all_but_one = [](Item<1> i, View<int> all) {
        if (i[0] != 613) all[i] = 0;
    };
    EXPECT_THROW_SAYING(queue.dispatch(Grid{1000}, all_but_one, overwrites(out, each)).wait(), Error,
                        "did not set element 613 ");
    EXPECT_THROW_SAYING(queue.submit([](View<int> all) { std::fill_n(all.data(), 900, 0); }, overwrites(out)).wait(),
                        Error, "did not set element 900 ");
}

TEST_P(CheckedMode, AcceptsAnyValuesThatAreSetThroughAPointer) {
    Buffer<std::uint8_t> bytes{runtime, 100'000};
    std::mt19937 random{1};
    queue.submit([&](View<std::uint8_t> all) { std::ranges::generate(all, std::ref(random)); }, overwrites(bytes));
    EXPECT_NO_THROW(queue.wait());
}

}  // namespace
}  // namespace tandem::test
