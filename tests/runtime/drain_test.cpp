#include "contract.hpp"
#include "model_kernels.hpp"

namespace tandem::test {
namespace {

Index calls_for(Index size, int parts) {
    Index calls = 1;
    const Index step = divide_up(size, parts);
    for (Index first = 0; size > 1 && first < size; first += step)
        calls += calls_for(std::min(step, size - first), parts);
    return calls;
}

TEST_P(Contract, DrainingRunsEachElementThatTheKernelAddsExactlyOnce) {
    // Without a bound, 2,000 parts overflow the first room that a device guesses.
    for (const auto& [parts, at_most] : {std::pair{2, 2}, std::pair{7, 0}, std::pair{2000, 0}}) {
        const std::vector<Range> seeds{{0, 3001}, {3001, 3002}};
        AppendList<Range> list{runtime(), seeds};
        Buffer<int> visits{runtime(), 3002};
        Buffer<Index> calls{runtime(), 1};
        drain(queue(), list, {.at_most = at_most}, Subdivide{parts}, updates(visits), reduces(calls));
        EXPECT_EQ(values_of(visits), std::vector(3002, 1));
        EXPECT_EQ(calls.read()[0], calls_for(3001, parts) + 1);
        EXPECT_EQ(list.size(), 0);
    }
}

TEST_P(Contract, EachRoundOfDrainingSeesWhatTheLastWrote) {
    for (const Placement placement : {Placement::automatic, Placement::zero_copy}) {
        AppendList<Range> list{runtime(), std::vector<Range>{{0, 1600}}, placement};
        Buffer<int> depths{runtime(), 1600};
        drain(queue(), list, {.workgroup_size = 96, .at_most = 2}, DeepenByGroup{}, updates(depths));
        EXPECT_EQ(values_of(depths), std::vector(1600, 5));
    }
}

TEST_P(Contract, DevicesShareTheRoundsOfAListThatAKernelFilled) {
    const Buffer<int> depths{runtime(), counting(9)};
    AppendList<int> list{runtime()};
    Buffer<Index> leaves{runtime(), 1};
    run(queue(), Grid{9}, SelectMultiples{4}, reads(depths, each), appends(list, at_most(1)));
    drain(queue(), list, {.at_most = 3}, CountLeaves{}, reduces(leaves));
    EXPECT_EQ(leaves.read()[0], 1 + 81 + 81 * 81);

    drain(queue(), list, {}, CountLeaves{}, reduces(leaves));
    EXPECT_EQ(leaves.read()[0], 0);

    run(queue(), Grid{9}, SelectMultiples{4}, reads(depths, each), appends(list));
    list.clear();
    drain(queue(), list, {}, CountLeaves{}, reduces(leaves));
    EXPECT_EQ(leaves.read()[0], 0);
}

TEST_P(Contract, DrainingFailsClearlyIfItsBoundIsBroken) {
    AppendList<int> list{runtime(), std::vector{3}};
    Buffer<Index> leaves{runtime(), 1};
    const Event drained = drain(queue(), list, {.at_most = 2}, CountLeaves{}, reduces(leaves));
    EXPECT_THROW_SAYING(drained.wait(), Error, "promised at_most(2)");
    EXPECT_THROW_SAYING(leaves.read(), Error, "promised at_most(2)");
}

TEST(Draining, RefusesWhatCannotWorkAndCanBeCancelled) {
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    AppendList<Range> ranges{runtime};
    Buffer<int> depths{runtime, 10};
    EXPECT_THROW_SAYING(drain(queue, ranges, {}, DeepenByGroup{}, updates(depths, each)), UsageError, "access 1 of");
    EXPECT_THROW_SAYING(drain(queue, ranges, {.workgroup_size = 0}, DeepenByGroup{}, updates(depths)), UsageError,
                        "workgroup");
    EXPECT_THROW_SAYING(drain(queue, ranges, {.at_most = -1}, DeepenByGroup{}, updates(depths)), UsageError, "at_most");

    AppendList<int> endless{runtime, std::vector{0}};
    Signal rounds{0};
    const Event drained = queue.drain(endless, {}, [&](int round, Appender<int> more) {
        rounds.store(round);
        more.push(round + 1);
    });
    rounds.wait(Condition::greater_or_equal, 10);
    EXPECT_TRUE(drained.cancel());
    EXPECT_THROW(drained.wait(), Cancelled);
}

}  // namespace
}  // namespace tandem::test
