#include "contract.hpp"

namespace tandem::test {
namespace {

TEST_P(Contract, WorkgroupsReduceThroughScratchMemory) {
    const std::vector<int> values = random_values(10'000, 3);
    const Buffer<int> in{runtime(), values};
    for (const int size : {1, 32, 256, 1024}) {
        std::vector<int> expected(divide_up(in.size(), size));
        for (std::size_t index = 0; index < values.size(); ++index) expected[index / size] += values[index];

        Buffer<int> sums{runtime(), std::ssize(expected)};
        const auto per_group = [size](const Chunk& chunk) {
            return Range{chunk[0].first / size, divide_up(chunk[0].last, size)};
        };
        run(queue(), Grid{in.size()}.workgroup(size).scratch(size * sizeof(int)), GroupSums{}, reads(in, each),
            writes(sums, per_group));
        EXPECT_EQ(values_of(sums), expected) << "workgroups of " << size;
    }
}

TEST_P(Contract, WorkgroupsMayHave64KibibytesOfScratchMemory) {
    const Buffer<int> ones{runtime(), 64, 1};
    Buffer<int> sum{runtime(), 1};
    run(queue(), Grid{64}.workgroup(64).scratch(64 << 10), GroupSums{}, reads(ones, each), writes(sum));
    EXPECT_EQ(sum.read()[0], 64);
}

TEST_P(Contract, ItemsKeepTheirValuesFromPhaseToPhase) {
    constexpr int tile = TiledProduct::tile;
    constexpr int n = 5 * tile;
    const std::vector<int> a = random_values(n * n, 4);
    const std::vector<int> b = random_values(n * n, 5);
    std::vector<int> expected(n * n);
    for (int cell = 0; cell < n * n; ++cell) {
        for (int k = 0; k < n; ++k) expected[cell] += a[cell / n * n + k] * b[k * n + cell % n];
    }

    const Buffer<int> left = buffer_of({n, n}, a);
    const Buffer<int> right = buffer_of({n, n}, b);
    Buffer<int> product{runtime(), {n, n}};
    run(queue(), Grid{n, n}.workgroup(tile, tile).scratch(sizeof(int) * 2 * tile * tile), TiledProduct{},
        reads(left, rows), reads(right), writes(product, each));
    EXPECT_EQ(values_of(product), expected);
}

TEST_P(Contract, WarpsVoteShuffleAndSumAtAnyWidth) {
    for (const int group_size : {128, 77}) {
        const std::vector<int> values = random_values(6 * group_size, 6);
        const Buffer<int> in{runtime(), values};
        Buffer<LaneReport> out{runtime(), in.size()};
        run(queue(), Grid{in.size()}.workgroup(group_size), WarpCollectives{}, reads(in, each), writes(out, each));

        const std::vector<LaneReport> reports = values_of(out);
        for (int index = 0; index < in.size(); ++index) {
            const LaneReport& report = reports[index];
            const int first = index - report.lane;
            ASSERT_THAT(report.lanes, ::testing::AnyOf(32, 64, group_size - first % group_size));
            ASSERT_EQ(first % group_size % 32, 0);
            LaneMask odd = 0;
            int sum = 0;
            for (int lane = 0; lane < report.lanes; ++lane) {
                odd |= static_cast<LaneMask>(values[first + lane] % 2 != 0) << lane;
                sum += values[first + lane];
            }
            ASSERT_THAT(report, ::testing::FieldsAre(report.lane, report.lanes, odd, sum, sum * 0.5,
                                                     values[first + report.lanes - 1],
                                                     values[first + (report.lane + 1) % report.lanes]));
        }
    }
}

TEST_P(Contract, FullWarpsBroadcastAnOffsetIntoScratch) {
    constexpr int size = 6 * 128;
    const Buffer<int> in{runtime(), counting(size)};
    Buffer<int> out{runtime(), size};
    run(queue(), Grid{size}.workgroup(128).scratch(1024), ShiftByLaneThree{}, reads(in, each), writes(out, each));
    const std::vector<int> values = values_of(out);
    for (int index = 0; index < size; ++index) ASSERT_EQ(values[index], index / 128 * 128 + (index + 3) % 128);
}

TEST(FullWarps, RefuseAWorkgroupWithAPartialOne) {
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    const Buffer<int> in{runtime, 128};
    Buffer<int> out{runtime, 128};
    const Event event =
        queue.dispatch(Grid{77}.workgroup(77).scratch(1024), ShiftByLaneThree{}, reads(in), writes(out));
    EXPECT_THROW_SAYING(event.wait(), Error, "whole warps, but it has 77 items");
}

}  // namespace
}  // namespace tandem::test
