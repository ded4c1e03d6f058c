// Boxes, interiors, halos and other ways to cut a grid.

#include "contract.hpp"
#include "region_kernels.hpp"

namespace tandem::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

TEST_P(Contract, AGridRunsOverAnInterior) {
    constexpr Index width = 150;
    constexpr Index height = 40;
    const std::vector<int> values = counting(width * height);
    const Buffer<int> in = buffer_of({width, height}, values);
    Buffer<int> out{runtime(), {width, height}, -1};
    run(queue(), Grid{width - 3, height - 1}.from(2, 0), Gather{{-2, 1}, {1, 0}}, reads(in, halo({2, 1}, {0, 1})),
        overwrites(out, each));
    std::vector<int> expected(values.size(), -1);
    for (Index y = 0; y < height - 1; ++y) {
        for (Index x = 2; x < width - 1; ++x)
            expected[x + y * width] = Gather::mix(values[x - 2 + (y + 1) * width], values[x + 1 + y * width]);
    }
    EXPECT_TRUE(values_of(out) == expected);
}

TEST_P(Contract, APeriodicHaloComesRoundInALineAndInAFlatMatrix) {
    constexpr Index width = 130;
    constexpr Index height = 50;
    constexpr Index size = width * height;
    const std::vector<int> values = counting(size);
    const Buffer<int> in = buffer_of(size, values);
    Buffer<int> out{runtime(), size};
    for (int round = 0; round < 2; ++round) {  // Only the first is checked, and the second takes other loops.
        run(queue(), Grid{size}, Gather{{-3}, {size}}, reads(in, halo({3, size}).periodic()), overwrites(out, each));
        std::vector<int> expected(size);
        for (Index i = 0; i < size; ++i) expected[i] = Gather::mix(values[(i + size - 3) % size], values[i]);
        EXPECT_TRUE(values_of(out) == expected);

        run(queue(), Grid{width, height}, Gather{{-1, -1}, {1, 1}}, reads(in, halo(1).periodic()),
            overwrites(out, each));
        const auto at = [&](Index x, Index y) { return values[(x + width) % width + (y + height) % height * width]; };
        for (Index i = 0; i < size; ++i)
            expected[i] = Gather::mix(at(i % width - 1, i / width - 1), at(i % width + 1, i / width + 1));
        EXPECT_TRUE(values_of(out) == expected);
    }
}

// At this size a GPU's threads run several items each, and the CPU goes through its planes in bands.
TEST_P(Contract, ALargeStencilReachesEachItemOnce) {
    if (GetParam().devices.find("emulated") != std::string::npos) GTEST_SKIP() << "it takes that device a minute";
    const Shape shape{203, 171, 261};
    const std::vector<int> values = counting(shape.size());
    const Buffer<int> in = buffer_of(shape, values);
    const auto at = [&](Index x, Index y, Index z) {
        return values[(x + shape[0]) % shape[0] +
                      shape[0] * ((y + shape[1]) % shape[1] + shape[1] * ((z + shape[2]) % shape[2]))];
    };
    const Gather gather{{-1, 1, -2}, {1, -1, 2}};
    for (int round = 0; round < 4; ++round) {
        const Index margin = round % 2 * 3;
        const Grid grid =
            Grid{shape[0] - 2 * margin, shape[1] - 2 * margin, shape[2] - 2 * margin}.from(margin, margin, margin);
        Buffer<int> out{runtime(), shape};
        margin == 0 ? run(queue(), grid, gather, reads(in, halo(2).periodic()), overwrites(out, each))
                    : run(queue(), grid, gather, reads(in, halo(2)), overwrites(out, each));
        const HostAccess<const int> found = out.read();
        Index wrong = 0;
        for (Index z = 0, offset = 0; z < shape[2]; ++z) {
            for (Index y = 0; y < shape[1]; ++y) {
                for (Index x = 0; x < shape[0]; ++x) {
                    const bool is_inside = grid.geometry().all().box().contains(x, y, z);
                    wrong += found[offset++] !=
                             (is_inside ? Gather::mix(at(x - 1, y + 1, z - 2), at(x + 1, y - 1, z + 2)) : 0);
                }
            }
        }
        EXPECT_EQ(wrong, 0) << "in round " << round;
    }
}

TEST_P(Contract, ItemsMayWalkDownColumns) {
    Buffer<int> matrix{runtime(), {700, 9}, 1};
    const Event done = run(queue(), Grid{700}, AddDown{}, updates(matrix, columns));
    EXPECT_TRUE(!GetParam().equal_shares || done.chunks().size() > 1);
    const BoxAccess<const int> last_row = matrix.read(Box{{0, 8}, {700, 9}});
    EXPECT_EQ(std::ranges::count(last_row, 9), 700);
}

TEST_P(Contract, AGridMayBeCutAlongItsFirstDimension) {
    constexpr Index width = 5000;
    Buffer<int> strip{runtime(), {width, 2}};
    const Event done = run(queue(), Grid{width - 10, 2}.from(10, 0).cut_along(0), Stamp{0}, overwrites(strip, each));
    EXPECT_EQ(done.chunks().front().slices.first, 10);
    EXPECT_EQ(done.chunks().back().slices.last, width);
    EXPECT_TRUE(!GetParam().equal_shares || done.chunks().size() > 1);
    const HostAccess<const int> values = strip.read();
    for (Index i = 0; i < 2 * width; ++i)
        ASSERT_EQ(values[i], i % width < 10 ? 0 : Stamp{0}.next(0, i % width, i / width, 0));
}

TEST_P(Contract, AKernelIsCutOnlyAtItsGrain) {
    constexpr Index grain = 37;
    Buffer<int> data = buffer_of(101 * grain, counting(101 * grain));
    for (const ChunkRecord& chunk : run(queue(), Grid{data.size()}, SwapEnds{grain}, updates(data, each)).chunks())
        EXPECT_EQ(chunk.slices.first % grain, 0);
    const HostAccess<const int> values = data.read();
    for (Index first = 0; first < values.size(); first += grain) ASSERT_EQ(values[first], first + grain - 1);
}

TEST_P(Contract, AStepOutOfABoxFails) {
    Buffer<int> matrix{runtime(), {40, 40}};
    EXPECT_THROW_SAYING(
        run(queue(), Grid{11, 10}.from(10, 10), Stamp{0}, writes(matrix, Box{{10, 10}, {20, 20}})).wait(), Error,
        "touched element (20, 1");
}

TEST_P(Contract, AHaloThatIsTooNarrowAlongOneDimensionFails) {
    const Buffer<int> in{runtime(), {40, 40}};
    Buffer<int> out{runtime(), {40, 40}};
    EXPECT_THROW_SAYING(
        run(queue(), Grid{20, 20}.from(5, 5), Gather{{-1, 0}, {0, 1}}, reads(in, halo(0, 1)), writes(out, each)).wait(),
        Error, "touched element (4, ");
    EXPECT_THROW_SAYING(
        run(queue(), Grid{40, 40}, Gather{{-2, 0}, {0, 0}}, reads(in, halo(1).periodic()), writes(out, each)).wait(),
        Error, "touched element (-2, ");
}

TEST_P(Contract, AKernelMayBeWrittenInPlaceAndReadConstMemory) {
    const std::vector<int> values(3000, 2);
    const auto x = Buffer<const int>::wrap(runtime(), values.data(), 3000);
    Buffer<int> y{runtime(), 3000, 1};
    saxpy_in_place(queue(), 5, x, y, {runtime().devices().back().id});
    EXPECT_THAT(values_of(y), Each(16));
}

class Boxes : public ::testing::Test {
protected:
    Index moved(bool to_host) const {
        Index bytes = 0;
        for (const KernelStats& kernel : runtime.stats())
            bytes += to_host ? kernel.devices[1].bytes_to_host : kernel.devices[1].bytes_to_device;
        return bytes / Index{sizeof(int)};
    }

    Runtime runtime{"cpu,emulated"};
    Queue queue{runtime};
    Buffer<int> matrix{runtime, {100, 100}, 1, Placement::mirrored};
};

TEST_F(Boxes, ThatShareNoElementAreIndependent) {
    const BoxAccess<int> held = matrix.write(Box{{0, 0}, {50, 100}});
    EXPECT_NO_THROW(run(queue, Grid{50, 100}.from(50, 0), Stamp{1}, updates(matrix, each)).wait());
    EXPECT_THROW_SAYING(queue.submit([] {}, reads(matrix, Box{{49, 99}, {60, 100}})).wait(), Error, "still holds");
}

TEST_F(Boxes, MoveOnlyTheirElements) {
    run_with(on({1}), queue, Grid{10, 30}.from(20, 40), Stamp{1}, updates(matrix, each)).wait();
    EXPECT_EQ(moved(false), 300);
    EXPECT_EQ(matrix.read(Box{{25, 0}, {100, 50}})(25, 45), Stamp{1}.next(1, 25, 45, 0));
    EXPECT_EQ(moved(true), 50);
}

TEST_F(Boxes, OfAPeriodicHaloMoveOnlyTheRowsAtBothEnds) {
    Buffer<int> out{runtime, {100, 100}};
    run_with(on({1}), queue, Grid{100, 10}, Gather{{0, -1}, {0, 1}}, reads(matrix, halo(1).periodic()),
             overwrites(out, each))
        .wait();
    EXPECT_EQ(moved(false), 1200);
}

TEST_F(Boxes, FailOnlyWhereTheirTaskFailed) {
    EXPECT_ANY_THROW(queue.submit([] { throw Error("no"); }, updates(matrix, Box{{10, 10}, {20, 20}})).wait());
    EXPECT_EQ(matrix.read(Box{{20, 0}, {100, 100}})(20, 15), 1);
    EXPECT_THROW_SAYING(matrix.read(Box{{19, 19}, {30, 30}}), Error, "no valid value");
}

TEST_F(Boxes, ThatCannotWorkAreRefusedByName) {
    const auto nothing = [] {};
    EXPECT_THROW_SAYING(queue.submit(nothing, reads(matrix, Box{{90, 0}, {101, 5}})), UsageError,
                        "its box [90, 101) x [0, 5) is not inside the buffer, which is [0, 100) x [0, 100)");
    EXPECT_THROW_SAYING(matrix.read(Box{{0, 0, 0}, {1, 1, 2}}), UsageError, "[0, 1) x [0, 1) x [0, 2) is not inside");
    EXPECT_THROW_SAYING(matrix.read(Box{{5, 5}, {9, 9}})(0, 0), UsageError, "outside the box [5, 9) x [5, 9)");
    EXPECT_THROW_SAYING(matrix.read(Box{{5, 5}, {4, 6}}), UsageError, "ends before it starts");
    EXPECT_THROW_SAYING(run(queue, Grid{100, 100}.from(1, 0), Stamp{}, writes(matrix, each)), UsageError, "[1, 101)");
    EXPECT_THROW_SAYING(run(queue, Grid{9, 9}.cut_along(2), Stamp{}, writes(matrix, each)), UsageError, "from 0 to 1");
    EXPECT_THROW_SAYING(run(queue, Grid{9}, SwapEnds{0}, writes(matrix, each)), UsageError, "grain 0");
    const auto beyond = [](const Chunk& chunk) { return chunk.box().with(0, {-1, 5}); };
    EXPECT_THROW_SAYING(run(queue, Grid{5, 5}, Stamp{}, writes(matrix, beyond)), UsageError, "[-1, 5)");
    Buffer<int> out{runtime, {100, 100}};
    EXPECT_THROW_SAYING(run(queue, Grid{100, 100}, Gather{}, reads(matrix, halo(0, 101).periodic()), writes(out, each)),
                        UsageError, "periodic halo of 101 is wider than the buffer");
}

TEST_F(Boxes, AreNotWalkedAsIfTheyWereOneRun) {
    const auto clear = [](View<int> tile) { std::ranges::fill(tile, 0); };
    EXPECT_THROW_SAYING(queue.submit(clear, writes(matrix, Box{{0, 0}, {5, 5}})).wait(), Error,
                        "do not follow each other");
    queue.submit(clear, writes(matrix, Box{{0, 10}, {100, 12}}));
    EXPECT_THAT(matrix.read(Box{{7, 9}, {8, 13}}), ElementsAre(1, 0, 0, 1));
}

TEST_F(Boxes, AreTheOnlyWayIntoAMatrixWithGaps) {
    std::vector<int> memory(12);
    EXPECT_THROW_SAYING(Buffer<int>::wrap(runtime, memory.data(), {4, 3}, Pitch{3}), UsageError, "less than a row");
    auto part = Buffer<int>::wrap(runtime, memory.data(), {2, 3}, Pitch{4});
    EXPECT_THROW_SAYING(part.read(), UsageError, "gaps between its rows");
    EXPECT_THROW_SAYING(run(queue, Grid{6}, AddDown{}, updates(part, each)), UsageError, "gaps between its rows");
    run_with(on({1}), queue, Grid{2, 3}, Stamp{0}, overwrites(part));
    EXPECT_THROW_SAYING(Buffer<int>::wrap(runtime, &memory[1], {2, 3}, Pitch{4}), UsageError, "wrapped already");
    part = {};
    EXPECT_THAT(memory, ElementsAre(0, 1, 0, 0, 31, 32, 0, 0, 62, 63, 0, 0));
}

TEST(CheckedMode, HoldsAKernelToTheBoxThatItOverwrites) {
    Runtime runtime{{.devices = "cpu", .checked = true}};
    Queue queue{runtime};
    Buffer<int> matrix{runtime, {20, 20}, 5};
    EXPECT_THROW_SAYING(run(queue, Grid{4, 3}.from(2, 2), Stamp{0}, overwrites(matrix, Box{{2, 2}, {6, 6}})).wait(),
                        Error, "did not set element (2, 5)");
    EXPECT_EQ(matrix.read(Box{{6, 0}, {20, 20}})(6, 3), 5);
}

}  // namespace
}  // namespace tandem::test
