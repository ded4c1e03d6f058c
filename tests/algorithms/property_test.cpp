// Each algorithm against the standard library's, on random data.

#include "calls.hpp"
#include "mixes.hpp"

#include <cmath>
#include <limits>
#include <numeric>

namespace tandem::test {
namespace {

INSTANTIATE_TEST_SUITE_P(On, Algorithms,
                         ::testing::Values(Mix{"cpu"}, Mix{"cpu:threads=1:isa=baseline"}, Mix{"cpu", false, true},
                                           Mix{"emulated:warp=64:capacity=300K"}, Mix{"cpu,emulated"},
                                           Mix{"cpu,emulated,emulated", true}, Mix{"gpu"}, Mix{"gpu:capacity=5M"},
                                           Mix{"cpu,gpu"}, Mix{"cpu,gpu,emulated", true}),
                         [](const auto& instance) {
                             return as_test_name(instance.param.devices) +
                                    (instance.param.equal_shares ? "_equal" : "") +
                                    (instance.param.checked ? "_checked" : "");
                         });

TEST_P(Algorithms, ForEachAndTransformReachEachElementOnce) {
    for_sizes([&](Index size) {
        std::vector<int> left = integers(size);
        const std::vector<int> right = integers(size);
        Framed ours = framed(left);
        Framed others = framed(right);
        Framed out = framed(std::vector<double>(size));
        add_to_each(queue(), ours, 7);
        differences(queue(), ours, others, ours);
        halves(queue(), ours, out);

        std::ranges::transform(left, right, left.begin(), [](int one, int other) { return one + 7 - other; });
        std::vector<double> expected(size);
        std::ranges::transform(left, expected.begin(), [](int value) { return value / 2.0; });
        EXPECT_EQ(out.values(), expected);
        EXPECT_EQ(ours.values(), left);
    });
}

TEST_P(Algorithms, ReductionsComputeInTheTypeOfTheTotal) {
    for_sizes([&](Index size) {
        const std::vector<int> left = integers(size, 0, std::numeric_limits<int>::max());
        const std::vector<int> right = integers(size, -99, 99);
        Framed ours = framed(left);
        Framed others = framed(right);
        Buffer<Index> total{runtime(), 1, Index{-1}};
        sum(queue(), ours, total);
        EXPECT_EQ(total.read()[0], std::accumulate(left.begin(), left.end(), Index{0}));
        exclusive_or_of_squares(queue(), ours, total);
        EXPECT_EQ(total.read()[0], std::transform_reduce(left.begin(), left.end(), Index{0}, std::bit_xor{},
                                                         [](Index value) { return value * value; }));
        dot_product(queue(), ours, others, total);
        EXPECT_EQ(total.read()[0], std::inner_product(left.begin(), left.end(), right.begin(), Index{0}, std::plus{},
                                                      std::multiplies<Index>{}));
    });
}

TEST_P(Algorithms, ScansComputeInTheTypeOfTheOutput) {
    for_sizes([&](Index size) {
        const std::vector<int> values = integers(size, 0, std::numeric_limits<int>::max());
        std::vector<Index> expected(size);
        Framed in = framed(values);
        Framed out = framed(expected);
        running_sums(queue(), in, out);
        std::inclusive_scan(values.begin(), values.end(), expected.begin(), std::plus{}, Index{0});
        EXPECT_EQ(out.values(), expected);
        sums_before(queue(), in, out, -5);
        std::exclusive_scan(values.begin(), values.end(), expected.begin(), Index{-5});
        EXPECT_EQ(out.values(), expected);
    });
}

TEST_P(Algorithms, ScansKeepTheOrderOfOperandsAlsoInPlace) {
    // With a determinant of 1, no product ever becomes zero.
    const auto invertible = [&] {
        const std::uint64_t upper = between(1, 999);
        const std::uint64_t lower = between(1, 999);
        return Matrix{1 + upper * lower, upper, lower, 1};
    };
    for_sizes([&](Index size) {
        std::vector<Matrix> expected = generate(size, invertible);
        const Matrix initial = invertible();
        Framed data = framed(expected);
        running_products(queue(), data, data);
        products_before(queue(), data, data, initial);
        std::inclusive_scan(expected.begin(), expected.end(), expected.begin(), std::multiplies{});
        std::exclusive_scan(expected.begin(), expected.end(), expected.begin(), initial, std::multiplies{});
        EXPECT_EQ(data.values(), expected);
    });
}

TEST_P(Algorithms, ReproducibleSumsHaveTheSameBitsInEveryRun) {
    const std::vector<float> values =
        generate(300'007, [&] { return std::ldexp(between(1, 999) / 7.0f, between(0, 9)); });
    const double exact = std::accumulate(values.begin(), values.end(), 0.0);
    Framed in = framed(values);
    Framed out = framed(values);
    Buffer<float> total{runtime(), 1};
    std::vector<std::vector<float>> results;
    for (int run = 0; run < 5; ++run) {
        reproducible_sum(queue(), in, total);
        reproducible_running_sums(queue(), in, out);
        EXPECT_NEAR(total.read()[0], exact, 1e-4 * exact);
        EXPECT_NEAR(results.emplace_back(out.values()).back(), exact, 1e-4 * exact);
        results.back().push_back(total.read()[0]);
        EXPECT_EQ(results.back(), results.front());
    }
}

TEST_P(Algorithms, CopyIfIsStableAndLeavesTheRestAlone) {
    for_sizes([&](Index size) {
        std::vector<int> values = integers(size, 0, 999'999);
        std::sort(values.begin() + size / 3, values.end() - size / 3);  // Some tiles are full, and some empty.
        Framed in = framed(values);
        Buffer<Index> count{runtime(), 1, Index{-1}};
        for (const int limit : {0, 100, 500'000, 1'000'000}) {
            std::vector<int> expected(size, -3);
            Framed out = framed(expected);
            copy_below(queue(), in, out, count, limit);
            const auto end = std::ranges::copy_if(values, expected.begin(), [&](int value) { return value < limit; });
            EXPECT_EQ(out.values(), expected);
            EXPECT_EQ(count.read()[0], end.out - expected.begin());
        }
    });
}

TEST_P(Algorithms, HistogramsLeaveOutWhatHasNoBin) {
    for_sizes([&](Index size) {
        for (const int bins : {0, 1, 257, 8192, 8193}) {
            const std::vector<int> values = integers(size, -2, bins + 1);
            Framed in = framed(values);
            Framed counts = framed(std::vector<Index>(bins, -1));
            count_values(queue(), in, counts);
            std::vector<Index> expected(bins);
            for (const int value : values) {
                if (value >= 0 && value < bins) ++expected[value];
            }
            EXPECT_EQ(counts.values(), expected);
        }
    });
}

TEST_P(Algorithms, EvenBinsHoldTheirLowerEdgeAndNoNaN) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    std::vector<float> values{std::nanf(""), infinity, -infinity, std::nextafter(-49.0f, -50.0f)};
    for (int value = -60; value < 110; ++value) values.push_back(static_cast<float>(value));
    Framed in = framed(values);
    Framed counts = framed(std::vector<Index>(49));
    count_evenly(queue(), in, counts, -49, 98);
    EXPECT_THAT(counts.values(), ::testing::Each(3));
}

TEST_P(Algorithms, SortOrdersRandomRepeatedAndOrderedValues) {
    for_sizes([&](Index size) {
        std::vector<int> falling(size);
        std::iota(falling.rbegin(), falling.rend(), -9);
        for (std::vector<int> values : {integers(size), integers(size, 0, 2), falling}) {
            Framed data = framed(values);
            sort_rising(queue(), data);
            std::ranges::sort(values);
            EXPECT_EQ(data.values(), values);
        }
    });
}

TEST_P(Algorithms, SortKeepsEveryOneOfEqualElements) {
    for_sizes([&](Index size) {
        int number = 0;
        std::vector<Record> values = generate(size, [&] { return Record{between(0, 50), {++number, between(0, 9)}}; });
        Framed data = framed(values);
        sort_by_falling_key(queue(), data);
        std::vector<Record> sorted = data.values();
        EXPECT_TRUE(std::ranges::is_sorted(sorted, std::greater{}, &Record::key));
        std::ranges::sort(sorted);
        std::ranges::sort(values);
        EXPECT_EQ(sorted, values);
    });
}

TEST_P(Algorithms, ALongChainNeedsNoWaitBetweenItsSteps) {
    // Long enough for tiles of more than one batch, and for a GPU's share to come in several chunks.
    std::vector<int> values = integers(4'500'001);
    Framed in = framed(values);
    Framed kept = framed(std::vector<int>(values.size()));
    Framed sums = framed(std::vector<Index>(values.size()));
    Buffer<Index> count{runtime(), 1};
    copy_below(queue(), in, kept, count, -800'000);
    sort_rising(queue(), kept);
    running_sums(queue(), kept, sums);
    Framed counts = framed(std::vector<Index>(70'000));
    count_values(queue(), in, counts);

    std::vector<Index> expected_counts(70'000);
    for (const int value : values) {
        if (value >= 0 && value < 70'000) ++expected_counts[value];
    }
    EXPECT_EQ(counts.values(), expected_counts);
    std::erase_if(values, [](int value) { return value >= -800'000; });
    std::ranges::sort(values);
    std::vector<Index> expected(4'500'001);
    std::ranges::copy(values, expected.begin());
    std::inclusive_scan(expected.begin(), expected.end(), expected.begin());
    EXPECT_EQ(sums.values(), expected);
}

}  // namespace
}  // namespace tandem::test
