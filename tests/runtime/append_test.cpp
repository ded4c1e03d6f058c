#include "contract.hpp"

namespace tandem::test {
namespace {

std::vector<int> multiples_below(int limit, int divisor, int copies = 1) {
    std::vector<int> values;
    for (int value = 0; value < limit; value += divisor) values.insert(values.end(), copies, value);
    return values;
}

TEST_P(Contract, ListsGatherWhatAllDevicesAppend) {
    const Buffer<int> numbers{runtime(), counting(20'000)};
    for (const Placement placement : {Placement::automatic, Placement::zero_copy}) {
        AppendList<int> list{runtime(), placement};
        EXPECT_EQ(list.size(), 0);
        run(queue(), Grid{20'000}, SelectMultiples{7}, reads(numbers, each), appends(list));
        EXPECT_EQ(sorted(values_of(list)), multiples_below(20'000, 7));

        run(queue(), Grid{20'000}, SelectMultiples{7}, reads(numbers, each), appends(list, at_most(1)));
        EXPECT_EQ(list.size(), 2 * 2858);
        EXPECT_EQ(sorted(values_of(list)), multiples_below(20'000, 7, 2));
    }
}

TEST_P(Contract, ClearingAListTakesEffectInTheOrderOfSubmission) {
    const Buffer<int> numbers{runtime(), counting(1000)};
    AppendList<int> list{runtime()};
    Index sizes[3] = {-1, -1, -1};
    const auto note_size = [&](Index& size) {
        queue().submit([&](View<const int> all) { size = all.size(); }, reads(list));
    };

    run(queue(), Grid{1000}, SelectMultiples{2}, reads(numbers, each), appends(list, at_most(1)));
    note_size(sizes[0]);
    list.clear();
    note_size(sizes[1]);
    run(queue(), Grid{1000}, SelectMultiples{10}, reads(numbers, each), appends(list, at_most(1)));
    note_size(sizes[2]);
    queue().wait();
    EXPECT_THAT(sizes, ::testing::ElementsAre(500, 0, 100));
}

TEST_P(Contract, AListThatOverflowsGrowsAndUpdatesCountOnce) {
    for (const Placement placement : {Placement::automatic, Placement::zero_copy}) {
        Buffer<int> visits{runtime(), 3000, 10, placement};
        AppendList<int> list{runtime(), placement};
        run(queue(), Grid{3000}, CountAndAppend{40}, updates(visits, each), appends(list));
        EXPECT_TRUE(values_of(list) == std::vector(3000 * 40, 11));
        EXPECT_TRUE(values_of(visits) == std::vector(3000, 11));
    }
}

TEST_P(Contract, AGridTakesItsSizeFromAList) {
    const int n = 4000;
    const Buffer<int> numbers{runtime(), counting(n)};
    for (const bool bounded : {false, true}) {
        AppendList<int> from{runtime()};
        AppendList<int> to{runtime()};
        const auto append_to = [&](AppendList<int>& list) {
            return bounded ? appends(list, at_most(1)) : appends(list);
        };
        run(queue(), Grid{n}, SelectMultiples{1}, reads(numbers, each), append_to(from));
        for (const int divisor : {2, 3, 5}) {
            to.clear();
            run(queue(), Grid{from}, SelectMultiples{divisor}, reads(from, each), append_to(to));
            std::swap(from, to);
        }
        Buffer<int> marks{runtime(), n};
        const Event marked = run(queue(), Grid{from}.workgroup(32), MarkListed{}, reads(from, each), updates(marks));

        const std::vector<int> survivors = multiples_below(n, 30);
        std::vector<int> expected(n);
        for (const int survivor : survivors) expected[survivor] = static_cast<int>(survivors.size());
        EXPECT_EQ(values_of(marks), expected);
        EXPECT_EQ(sorted(values_of(from)), survivors);
        EXPECT_EQ(marked.chunks().back().slices.last, std::ssize(survivors));
    }
}

TEST_P(Contract, AGridOverAListWritesOnlyThatManyElements) {
    const Buffer<int> numbers{runtime(), counting(1000, 1)};
    for (const int divisor : {100, 5000}) {
        AppendList<int> list{runtime()};
        Buffer<int> out{runtime(), 1000, -1};
        run(queue(), Grid{1000}, SelectMultiples{divisor}, reads(numbers, each), appends(list, at_most(1)));
        run(queue(), Grid{list}, Iota{}, writes(out, each));

        std::vector<int> expected = counting(1000 / divisor);
        expected.resize(1000, -1);
        EXPECT_EQ(values_of(out), expected);
    }
}

TEST_P(Contract, AGridOverAnEmptyListLeavesAWholeWriteUndone) {
    const Buffer<int> numbers{runtime(), counting(100, 1)};
    AppendList<int> list{runtime()};
    Buffer<int> out{runtime(), 100, 7};
    run(queue(), Grid{100}, SelectMultiples{5000}, reads(numbers, each), appends(list, at_most(1)));
    run(queue(), Grid{list}, Iota{}, writes(out));
    EXPECT_EQ(values_of(out), std::vector(100, 7));
}

TEST_P(Contract, AListLongerThanABufferThatFollowsItFailsTheDispatch) {
    const Buffer<int> numbers{runtime(), counting(100)};
    AppendList<int> list{runtime()};
    Buffer<int> too_small{runtime(), 49};
    run(queue(), Grid{100}, SelectMultiples{2}, reads(numbers, each), appends(list, at_most(1)));
    EXPECT_THROW_SAYING(run(queue(), Grid{list}, Iota{}, writes(too_small, each)).wait(), Error,
                        "the grid is larger than the buffer");
}

TEST_P(Contract, BreakingAnAppendBoundFailsTheDispatchAndWhatFollows) {
    const Buffer<int> numbers{runtime(), counting(500)};
    AppendList<int> list{runtime()};
    Buffer<int> marks{runtime(), 500};
    const Event broken =
        run(queue(), Grid{500}, SelectMultiples{1, 3}, reads(numbers, each), appends(list, at_most(2)));
    const Event follower = run(queue(), Grid{list}, MarkListed{}, reads(list, each), updates(marks));
    EXPECT_THROW_SAYING(follower.wait(), Error, "at_most(2)");
    EXPECT_THROW_SAYING(broken.wait(), Error, "at_most(2)");
    EXPECT_THROW_SAYING(list.read(), Error, "at_most(2)");

    list.clear();
    run(queue(), Grid{500}, SelectMultiples{250}, reads(numbers, each), appends(list, at_most(2)));
    EXPECT_EQ(sorted(values_of(list)), multiples_below(500, 250));
}

}  // namespace
}  // namespace tandem::test
