#include "contract.hpp"
#include "model_kernels.hpp"

#include <limits>

namespace tandem::test {
namespace {

TEST_P(Contract, ReductionsCombineAllItemsOfAllDevices) {
    std::mt19937 random{5};
    for (const Shape shape : {Shape{1, 1}, Shape{37, 5}, Shape{3, 700}, Shape{1000, 333}}) {
        const std::vector<int> values = random_values(shape.size(), random());
        const Buffer<int> in = buffer_of(shape, values);
        Buffer<int> least{runtime(), 1, -7777};
        Buffer<Index> sum{runtime(), 1, Index{5}};
        Buffer<int> most{runtime(), 1, Placement::zero_copy};
        run(queue(), Grid{shape[0], shape[1]}, Extremes{}, reads(in, each), reduces(least, Minimum{}), reduces(sum),
            reduces(most, Maximum{}));
        EXPECT_EQ(least.read()[0], std::ranges::min(values));
        EXPECT_EQ(sum.read()[0], std::accumulate(values.begin(), values.end(), Index{0}));
        EXPECT_EQ(most.read()[0], std::ranges::max(values));
    }
}

TEST_P(Contract, CountsItemsBeyond32Bits) {
    if (GetParam().devices.find("emulated") != std::string::npos) GTEST_SKIP() << "it takes that device a minute";
    const Index items = (Index{1} << 32) + 3;
    Buffer<Index> count{runtime(), 1};
    run(queue(), Grid{items}, CountItems{}, reduces(count));
    EXPECT_EQ(count.read()[0], items);
}

TEST_P(Contract, AnEmptyGridReducesToTheIdentity) {
    const Buffer<int> in{runtime(), {4, 4}};
    Buffer<int> least{runtime(), 1};
    Buffer<Index> sum{runtime(), 1, Index{5}};
    Buffer<int> most{runtime(), 1};
    run(queue(), Grid{4, 0}, Extremes{}, reads(in, each), reduces(least, Minimum{}), reduces(sum),
        reduces(most, Maximum{}));
    EXPECT_EQ(least.read()[0], std::numeric_limits<int>::max());
    EXPECT_EQ(sum.read()[0], 0);
    EXPECT_EQ(most.read()[0], std::numeric_limits<int>::lowest());
}

TEST_P(Contract, WorkgroupsOfAnySizeReduceWithTheUsersOwnOperation) {
    const Shape shape{13, 9, 21};
    const std::vector<int> values = counting(shape.size(), 40);
    const Buffer<int> in = buffer_of(shape, values);
    for (const Shape group : {Shape{1, 1, 1}, Shape{5, 3, 3}, Shape{16, 8, 8}}) {
        Buffer<Located> best{runtime(), 1};
        run(queue(), Grid{13, 9, 21}.workgroup(group[0], group[1], group[2]), LocateByGroup{}, reads(in, each),
            reduces(best, ByRemainder{997}, {0, shape.size()}));
        EXPECT_EQ(best.read()[0].index, 996 - 40);
    }
}

TEST_P(Contract, LaterKernelsReadATotalWithNoHostWaitBetween) {
    Buffer<int> data{runtime(), 50, 1};
    Buffer<int> total{runtime(), 1};
    for (int step = 0; step < 4; ++step) {
        run(queue(), Grid{50}, SumInts{}, reads(data, each), reduces(total));
        run(queue(), Grid{50}, AddFirst{}, reads(total), updates(data, each));
    }
    EXPECT_EQ(values_of(data), std::vector(50, 51 * 51 * 51 * 51));
}

TEST_P(Contract, AReductionCoversAListThatOnlyItsDeviceHasCounted) {
    const Buffer<int> numbers{runtime(), counting(3000, 1)};
    AppendList<int> list{runtime()};
    Buffer<int> total{runtime(), 1};
    for (const auto& [divisor, expected] : {std::pair{1000, 6000}, std::pair{5000, 0}}) {
        list.clear();
        run(queue(), Grid{3000}, SelectMultiples{divisor}, reads(numbers, each), appends(list, at_most(1)));
        run(queue(), Grid{list}, SumInts{}, reads(list, each), reduces(total));
        EXPECT_EQ(total.read()[0], expected);
    }
}

std::vector<float> floats_of_all_sizes(Index count) {
    std::mt19937 random{3};
    std::vector<float> values(count);
    for (float& value : values) value = std::lognormal_distribution<float>{0, 2}(random);
    return values;
}

TEST_P(Contract, AReproducibleSumHasTheSameBitsInEveryRun) {
    const std::vector<float> values = floats_of_all_sizes(300'007);
    double exact = 0;
    for (const float value : values) exact += double{value} * value;
    const Buffer<float> x{runtime(), values};
    Buffer<float> sum{runtime(), 1};
    std::vector<float> sums;
    for (int attempt = 0; attempt < 6; ++attempt) {
        run_with(reproducible(), queue(), Grid{x.size()}, SumFloats{}, reads(x, each), reduces(sum));
        sums.push_back(sum.read()[0]);
    }
    EXPECT_THAT(sums, ::testing::Each(sums[0]));
    EXPECT_NEAR(sums[0], exact, 1e-3 * exact);
}

TEST(Reductions, AreReproducibleAcrossThreadCounts) {
    const std::vector<float> values = floats_of_all_sizes(1'000'003);
    const auto sum_on = [&](const char* devices) {
        Runtime runtime{devices};
        Queue queue{runtime};
        const Buffer<float> x{runtime, values};
        Buffer<float> sum{runtime, 1};
        run_with(reproducible(), queue, Grid{x.size()}, SumFloats{}, reads(x, each), reduces(sum));
        return sum.read()[0];
    };
    EXPECT_EQ(sum_on("cpu:threads=1"), sum_on("cpu:threads=7"));
}

TEST(Reductions, WorkInHostTasksAndRefuseAWrongBuffer) {
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    Buffer<int> total{runtime, 1};
    queue.submit([](Reducer<int> sum) { sum.add(4), sum.add(5); }, reduces(total));
    EXPECT_EQ(total.read()[0], 9);

    Buffer<int> two{runtime, 2};
    EXPECT_THROW_SAYING(run(queue, Grid{1}, SumInts{}, reads(total), reduces(two, Range{1, 3})), UsageError,
                        "is not inside the buffer");
    EXPECT_THROW_SAYING(run(queue, Grid{1}, SumInts{}, reads(total), reduces(total)), UsageError, "reduces into");

    queue.submit([](Reducer<int>) { throw Error("no sum"); }, reduces(total));
    EXPECT_THROW_SAYING(total.read(), Error, "no sum");
    run(queue, Grid{2}, SumInts{}, reads(two), reduces(total));
    EXPECT_EQ(total.read()[0], 0);
}

}  // namespace
}  // namespace tandem::test
