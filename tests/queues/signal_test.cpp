#include <tandem/queues/signal.hpp>

#include <gmock/gmock.h>

#include <limits>
#include <thread>

namespace tandem {
namespace {

using namespace std::chrono_literals;

struct Recorder final : Signal::Watcher {
    void met(Signal::Value value) override { values.push_back(value); }
    void abandoned() override { was_abandoned = true; }

    std::vector<Signal::Value> values;
    bool was_abandoned = false;
};

TEST(Signal, ChangesReturnTheValueFromBefore) {
    constexpr Signal::Value most = std::numeric_limits<Signal::Value>::max();
    Signal signal{5};
    EXPECT_EQ(signal.add(2), 5);
    EXPECT_EQ(signal.subtract(10), 7);
    EXPECT_EQ(signal.compare_exchange(0, 1), -3);
    EXPECT_EQ(signal.compare_exchange(-3, 4), -3);
    EXPECT_EQ(signal.exchange(most), 4);
    signal.add(1);
    EXPECT_EQ(signal.load(), -most - 1);
}

TEST(Signal, WaitsOnEachConditionOrTimesOut) {
    const Signal::Value value = Signal::Value{1} << 40;
    const Signal signal{value};
    const auto holds = [&](Condition condition, Signal::Value compared) {
        return signal.wait_for(condition, compared, 1ms) == value;
    };
    EXPECT_TRUE(holds(Condition::equal, value) && !holds(Condition::equal, 0));
    EXPECT_TRUE(holds(Condition::not_equal, 0) && !holds(Condition::not_equal, value));
    EXPECT_TRUE(holds(Condition::less, value + 1) && !holds(Condition::less, value));
    EXPECT_TRUE(holds(Condition::greater_or_equal, value) && !holds(Condition::greater_or_equal, value + 1));
}

TEST(Signal, TellsAWatcherOnceOfAValueThatHeldOnlyBriefly) {
    const auto recorder = std::make_shared<Recorder>();
    const auto never_met = std::make_shared<Recorder>();
    {
        Signal signal{1};
        signal.watch(Condition::less, 0, recorder);
        signal.watch(Condition::equal, 99, never_met);
        signal.watch(Condition::less, 0, std::make_shared<Recorder>());
        for (const Signal::Value value : {0, -7, 1, -8}) signal.store(value);
    }
    EXPECT_THAT(recorder->values, ::testing::ElementsAre(-7));
    EXPECT_FALSE(recorder->was_abandoned);
    EXPECT_TRUE(never_met->was_abandoned);
}

TEST(Signal, PassesATurnAndTheWritesBeforeItBetweenThreads) {
    Signal turn{0};
    int unguarded = 0;
    const auto play = [&](int first) {
        for (int own = first; own < 4000; own += 2) {
            turn.wait(Condition::equal, own);
            ++unguarded;
            turn.add(1);
        }
    };
    std::jthread other{play, 1};
    play(0);
    other.join();
    EXPECT_EQ(unguarded, 4000);
}

}  // namespace
}  // namespace tandem
