#include "contract.hpp"

namespace tandem::test {
namespace {

using ::testing::Each;

TEST_P(Contract, NewBuffersAreZeroAlsoInReusedMemory) {
    const Buffer<float> one{runtime(), 3000, 1.0F};
    for (int round = 0; round < 3; ++round) {
        Buffer<float> used_first_by_kernel{runtime(), 3000};
        Buffer<float> used_first_by_host{runtime(), 3000};
        run(queue(), Grid{3000}, Saxpy{4}, reads(one, each), updates(used_first_by_kernel, each));
        EXPECT_THAT(values_of(used_first_by_kernel), Each(4));
        EXPECT_THAT(values_of(used_first_by_host), Each(0));
        used_first_by_host.write()[2999] = 9;
    }
}

TEST_P(Contract, HalosCrossTheBoundariesBetweenDevices) {
    constexpr Index width = 37;
    constexpr Index height = 61;
    std::vector<int> expected = random_values(width * height, 7);
    for (int& value : expected) value += 50;
    Buffer<int> from = buffer_of({width, height}, expected);
    Buffer<int> to{runtime(), {width, height}};

    for (int step = 0; step < 12; ++step) {
        run(queue(), Grid{width, height}, Stencil{}, reads(from, halo(1)), writes(to, each));
        std::swap(from, to);
        const std::vector<int> before = expected;
        for (Index cell = 0; cell < width * height; ++cell) {
            if (cell % width > 0) expected[cell] += before[cell - 1];
            if (cell % width < width - 1) expected[cell] += before[cell + 1];
            if (cell >= width) expected[cell] += before[cell - width];
            if (cell < width * (height - 1)) expected[cell] += before[cell + width];
            expected[cell] %= 10007;
        }
    }
    EXPECT_EQ(values_of(from), expected);
}

TEST_P(Contract, AnItemMayOwnARowOfAMatrix) {
    const Buffer<int> matrix = buffer_of({10, 90}, counting(900));
    Buffer<int> sums{runtime(), 90};
    run(queue(), Grid{90}, RowSums{}, reads(matrix, rows), writes(sums, each));
    const std::vector<int> values = values_of(sums);
    for (int row = 0; row < 90; ++row) EXPECT_EQ(values[row], 100 * row + 45);
}

TEST_P(Contract, AGridSmallerThanItsBufferLeavesTheRestAlone) {
    const Buffer<int> zeros{runtime(), {8, 8}};
    Buffer<int> out{runtime(), {8, 8}, 5};
    run(queue(), Grid{3, 6}, Stencil{}, reads(zeros, halo(1)), writes(out, each));
    const std::vector<int> values = values_of(out);
    for (int cell = 0; cell < 64; ++cell) EXPECT_EQ(values[cell], cell % 8 < 3 && cell / 8 < 6 ? 0 : 5) << cell;
}

TEST_P(Contract, KernelsSeeWhatTheHostWroteBetweenThem) {
    Buffer<float> x{runtime(), 1000, 1.0F};
    Buffer<float> y{runtime(), 1000};
    run(queue(), Grid{1000}, Saxpy{1}, reads(x, each), updates(y, each));
    x.write({990, 1000})[5] = 10;
    y.write()[0] = 100;
    run(queue(), Grid{1000}, Saxpy{1}, reads(x, each), updates(y, each));

    std::vector expected(1000, 2.0F);
    expected[0] = 101;
    expected[995] = 11;
    EXPECT_EQ(values_of(y), expected);
}

TEST_P(Contract, PointersInZeroCopyMemoryHoldOnEveryDevice) {
    constexpr int n = 300;
    Buffer<Node> nodes{runtime(), n, Placement::zero_copy};
    {
        const HostAccess<Node> host = nodes.write();
        for (int index = 0; index < n; ++index) host[index] = {index > 0 ? &host[index - 1] : nullptr, index};
    }
    Buffer<int> sums{runtime(), n};
    run(queue(), Grid{n}, SumChains{}, reads(nodes), writes(sums, each));
    const std::vector<int> values = values_of(sums);
    for (int index = 0; index < n; ++index) EXPECT_EQ(values[index], index * (index + 1) / 2);
}

TEST_P(Contract, ABufferMayBeDestroyedWhileWorkStillUsesIt) {
    Buffer<float> y{runtime(), 50'000};
    for (int round = 0; round < 10; ++round) {
        const Buffer<float> x{runtime(), 50'000, static_cast<float>(round)};
        run(queue(), Grid{50'000}, Saxpy{1}, reads(x, each), updates(y, each));
    }
    EXPECT_TRUE(values_of(y) == std::vector(50'000, 45.0F));
}

}  // namespace
}  // namespace tandem::test
