// Reductions into arrays.

#include "contract.hpp"
#include "region_kernels.hpp"

namespace tandem::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

std::vector<int> keys_below(Index bins, Index count) {
    std::mt19937 random{static_cast<unsigned>(bins)};
    std::vector<int> keys(count);
    for (int& key : keys) key = static_cast<int>(random() % bins);
    return keys;
}

/// One bin is kept in registers, some in scratch memory, and many are shared.
template <class T, class Operation>
void expect_totals_by_key(Runtime& runtime, Queue& queue) {
    for (const Index bins : {1, 2, 700, 40'000}) {
        const std::vector<int> keys = keys_below(bins, 20'000);
        const Buffer<int> on_devices{runtime, keys};
        Buffer<T> totals{runtime, bins};
        std::vector<T> expected(bins, Operation::template identity<T>());
        for (Index i = 0; i < std::ssize(keys); ++i)
            expected[keys[i]] = Operation{}(expected[keys[i]], static_cast<T>(i));
        for (int round = 0; round < 2; ++round) {
            run(queue, Grid{keys.size()}, AddByKey<T, Operation>{}, reads(on_devices, each),
                reduces(totals, Operation{}));
            EXPECT_TRUE(values_of(totals) == expected) << bins << " bins";
        }
    }
}

TEST_P(Contract, BinsHoldSums) {
    expect_totals_by_key<Index, Sum>(runtime(), queue());
}

TEST_P(Contract, BinsTakeAnyOperation) {
    expect_totals_by_key<float, Maximum>(runtime(), queue());
}

TEST_P(Contract, BinsTakeAnyType) {
    expect_totals_by_key<Moments, Sum>(runtime(), queue());
}

TEST_P(Contract, WideSumsInBinsCarry) {
    constexpr Index first = 20'000'000;
    const Buffer<int> keys{runtime(), first + 1000};
    Buffer<Index> totals{runtime(), 2};
    run(queue(), Grid{1000}.from(first), AddByKey<Index, Sum>{}, reads(keys, each), reduces(totals));
    EXPECT_THAT(values_of(totals), ElementsAre(1000 * first + 1000 * 999 / 2, 0));
}

TEST_P(Contract, AReductionMayFillOnlySomeOfABufferOrHaveNoItems) {
    const Buffer<int> keys = buffer_of(4, {2, 3, 3, 2});
    Buffer<Index> totals{runtime(), 6, -1};
    run(queue(), Grid{4}, AddByKey<Index, Sum>{}, reads(keys, each), reduces(totals, Range{2, 5}));
    EXPECT_THAT(values_of(totals), ElementsAre(-1, -1, 3, 3, 0, -1));
    run(queue(), Grid{0}, AddByKey<Index, Sum>{}, reads(keys, each), reduces(totals));
    EXPECT_THAT(values_of(totals), Each(0));
}

TEST_P(Contract, ABinThatIsNotThereFailsTheTaskEveryTime) {
    for (const Index bins : {1, 10}) {
        Buffer<int> keys{runtime(), 5000};
        Buffer<Index> totals{runtime(), bins};
        totals.set_name("counts");
        for (const int wrong : {0, 10, 0, -1}) {
            keys.write()[2777] = wrong;
            const Event done = run(queue(), Grid{5000}, AddByKey<Index, Sum>{}, reads(keys, each), reduces(totals));
            if (wrong == 0) {
                EXPECT_EQ(totals.read()[0], 5000 * 4999 / 2);
            } else {
                EXPECT_THROW_SAYING(done.wait(), Error,
                                    "added to bin " + std::to_string(wrong) +
                                        " of buffer counts in its access 2, outside the bins [0, ");
            }
        }
    }
}

TEST_P(Contract, AGraphClearsItsBinsAndReportsOneThatIsNotThere) {
    Buffer<int> keys{runtime(), 1000, 2};
    Buffer<int> bins{runtime(), 3};
    Buffer<int> more{runtime(), 2001};
    Graph graph{runtime()};
    record({}, graph, Grid{1000}.workgroup(64).scratch(256), CountByGroup{}, reads(keys, each), reduces(bins));
    record({}, graph, Grid{3}.workgroup(64).scratch(256), CountByGroup{}, reads(bins, each), reduces(more));
    for (int round = 0; round < 3; ++round) queue().replay(graph).wait();
    EXPECT_THAT(values_of(bins), ElementsAre(1000, 0, 1000));
    EXPECT_EQ(more.read()[1000], 2);
    keys.write()[500] = 3;
    EXPECT_THROW_SAYING(queue().replay(graph).wait(), Error, "added to bin 3");
    keys.write()[500] = 1;
    queue().replay(graph).wait();
    EXPECT_THAT(values_of(bins), ElementsAre(1000, 1, 999));
}

TEST_P(Contract, ReproducibleBinsHaveTheSameBitsEachTime) {
    const std::vector<int> keys = keys_below(3, 60'000);
    const Buffer<int> on_devices{runtime(), keys};
    Buffer<float> totals{runtime(), 3};
    run_with(reproducible(), queue(), Grid{keys.size()}, AddByKey<float, Sum>{}, reads(on_devices, each),
             reduces(totals));
    const std::vector<float> first = values_of(totals);
    for (int round = 0; round < 3; ++round) {
        run_with(reproducible(), queue(), Grid{keys.size()}, AddByKey<float, Sum>{}, reads(on_devices, each),
                 reduces(totals));
        EXPECT_EQ(values_of(totals), first);
    }
}

TEST(Bins, StayOnTheOneAcceleratorThatHasAllChunks) {
    Runtime runtime{"emulated:capacity=40K"};
    Queue queue{runtime};
    const Buffer<int> keys{runtime, 50'000, 1};
    Buffer<Index> totals{runtime, 2};
    EXPECT_GT(run(queue, Grid{keys.size()}, AddByKey<Index, Sum>{}, reads(keys, each), reduces(totals)).chunks().size(),
              1);
    EXPECT_THAT(values_of(totals), ElementsAre(0, Index{50'000} * 49'999 / 2));
    Index fetched = 0;
    for (const KernelStats& kernel : runtime.stats()) fetched += kernel.devices[1].bytes_to_host;
    EXPECT_GE(fetched, 2 * sizeof(Index)) << "the totals came from the accelerator";
}

}  // namespace
}  // namespace tandem::test
