#include "fixture.hpp"

#include <atomic>
#include <memory>
#include <random>
#include <stdexcept>
#include <thread>

namespace tandem::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class PipelineStream : public OnThreads {};
INSTANTIATE_TEST_SUITE_P(Threads, PipelineStream, ::testing::Values(1, 4), ::testing::PrintToStringParamName());

TEST_P(PipelineStream, TakesMoveOnlyItemsAndStagesThroughSeveralTypes) {
    auto so_far = std::make_unique<std::string>();
    auto pipeline = make_pipeline<std::unique_ptr<int>>(runtime)
                        .parallel([](std::unique_ptr<int> number) { return std::to_string(*number); })
                        .serial([text = std::move(so_far)](const std::string& word) {
                            return std::make_unique<std::string>(*text += word);
                        })
                        .build();
    for (const int number : {1, 2, 3}) ASSERT_TRUE(pipeline.push(std::make_unique<int>(number)));
    pipeline.close();
    std::vector<std::string> texts;
    while (auto outcome = pipeline.pop()) texts.push_back(*outcome->value());
    EXPECT_THAT(texts, ElementsAre("1", "12", "123"));
}

TEST_P(PipelineStream, AnItemThatIsOvertakenStillComesOutFirst) {
    Gate overtaken{runtime};
    std::vector<int> output;
    auto pipeline = make_pipeline<int>(runtime)
                        .parallel([&](int item) {
                            if (item == 0) overtaken.opened().wait();
                            if (item == 2) overtaken.open();
                            return item;
                        })
                        .into(collect(output));
    for (const int item : {0, 1, 2}) pipeline.push(item);
    pipeline.wait();
    EXPECT_THAT(output, ElementsAre(0, 1, 2));
}

TEST_P(PipelineStream, AFailedItemSkipsTheLaterStagesAndKeepsItsPlace) {
    std::vector<int> seen;
    auto pipeline = make_pipeline<int>(runtime)
                        .parallel([](int item) { return item == 1 ? throw std::out_of_range("bad item") : item; })
                        .serial([&](int item) { return seen.emplace_back(item); })
                        .build();
    for (const int item : {0, 1, 2}) pipeline.push(item);
    EXPECT_EQ(pipeline.pop()->value(), 0);
    const Outcome<int> failed = *pipeline.pop();
    EXPECT_FALSE(failed.has_value());
    EXPECT_EQ(failed.index(), 1);
    EXPECT_THROW_SAYING(failed.value(), std::out_of_range, "bad item");
    EXPECT_EQ(pipeline.pop()->value(), 2);
    EXPECT_THAT(seen, ElementsAre(0, 2));
}

TEST_P(PipelineStream, ASinkThatThrowsEndsTheStream) {
    int calls = 0;
    auto pipeline = make_pipeline<int>(runtime).into([&](const Outcome<int>&) {
        if (++calls == 3) throw std::runtime_error("disk full");
    });
    while (pipeline.push(0)) continue;
    EXPECT_THROW_SAYING(pipeline.wait(), std::runtime_error, "disk full");
    EXPECT_EQ(calls, 3);
}

TEST(PipelineSink, FailureThatNobodyWaitedForIsReported) {
    std::vector<std::string> reports;
    {
        Runtime runtime{
            {.devices = "cpu", .on_unobserved_failure = [&](const auto& text) { reports.push_back(text); }}};
        make_pipeline<int>(runtime).into([](const Outcome<int>&) { throw std::runtime_error("disk full"); }).push(0);
    }
    EXPECT_THAT(reports, ElementsAre(HasSubstr("pipeline sink failed: disk full")));
}

TEST_P(PipelineStream, HoldsNoMoreItemsThanItsLimits) {
    const auto token = std::make_shared<int>();
    std::atomic<int> in_flight{0};
    std::atomic<bool> too_many{false};
    auto pipeline = make_pipeline<std::shared_ptr<int>>(runtime, {.max_in_flight = 3, .max_waiting = 2})
                        .parallel([&](std::shared_ptr<int> item) {
                            if (++in_flight > 3) too_many = true;
                            return item;
                        })
                        .into([&](const auto&) { --in_flight; });
    for (int item = 0; item < 1000; ++item) {
        pipeline.push(token);
        ASSERT_LE(token.use_count() - 1, 5);
    }
    pipeline.wait();
    EXPECT_FALSE(too_many);
    EXPECT_EQ(token.use_count(), 1);
}

TEST_P(PipelineStream, CallsAParallelStageForNoMoreItemsThanItsLimit) {
    Gate gate{runtime};
    Signal calls{0};
    std::vector<int> values;
    auto pipeline = make_pipeline<int>(runtime, {.max_in_flight = 8})
                        .parallel(
                            [&](int item) {
                                calls.add(1);
                                if (item < 3) gate.opened().wait();
                                return item;
                            },
                            3)
                        .into(collect(values));
    for (int item = 0; item < 8; ++item) pipeline.push(item);
    calls.wait(Condition::greater_or_equal, 3);
    Queue{runtime}.submit([] {}).wait();
    EXPECT_EQ(calls.load(), 3);
    gate.open();
    pipeline.wait();
    EXPECT_EQ(values, first_numbers(8));
}

TEST_P(PipelineStream, KeepsEachPushersOrder) {
    constexpr int pushers = 4;
    constexpr int items_each = 200;
    std::vector<int> by_pusher[pushers];
    auto pipeline = make_pipeline<int>(runtime).into(
        [&](Outcome<int> outcome) { by_pusher[outcome.value() / items_each].push_back(outcome.value() % items_each); });
    std::vector<std::jthread> threads(pushers);
    for (int pusher = 0; pusher < pushers; ++pusher) {
        threads[pusher] = std::jthread([&, pusher] {
            for (int item = 0; item < items_each; ++item) pipeline.push(pusher * items_each + item);
        });
    }
    threads.clear();
    pipeline.wait();
    EXPECT_THAT(by_pusher, ::testing::Each(first_numbers(items_each)));
}

TEST_P(PipelineStream, MisuseIsRefused) {
    EXPECT_THROW_SAYING(make_pipeline<int>(runtime, {.max_in_flight = -1}).build(), UsageError, "max_in_flight");
    EXPECT_THROW_SAYING(make_pipeline<int>(runtime, {.max_waiting = 0}).build(), UsageError, "max_waiting");
    EXPECT_THROW_SAYING(make_pipeline<int>(runtime).parallel(std::negate<int>{}, 0).build(), UsageError, "most_calls");
    auto pipeline = make_pipeline<int>(runtime).build();
    const auto moved = std::move(pipeline);
    // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move): that is the misuse.
    EXPECT_THROW_SAYING(pipeline.push(0), UsageError, "moved from");
}

/// Mixes its input into a number, which then decides whether it is filtered out or fails. A serial one has a memory.
struct RandomStage {
    bool is_serial;
    bool dispatches;
    unsigned state;

    std::optional<unsigned> operator()(unsigned item) {
        const unsigned mixed = (item ^ state) * 2654435761U >> 8;
        if (is_serial) state = mixed;
        if (mixed % 13 == 0) throw std::runtime_error(std::to_string(mixed));
        return mixed % 7 == 0 ? std::nullopt : std::optional{mixed};
    }
};

using Builder = PipelineBuilder<unsigned, unsigned>;

Builder with_stage(Builder builder, RandomStage& stage) {
    const auto add = [&](auto function) {
        return stage.is_serial ? std::move(builder).serial(function) : std::move(builder).parallel(function);
    };
    const auto dispatching = [&stage](unsigned item, Queue& queue) {
        queue.submit([] { std::this_thread::yield(); });
        return stage(item);
    };
    return stage.dispatches ? add(dispatching) : add([&stage](unsigned item) { return stage(item); });
}

/// Notes what `produce` gives or throws for one item, unless that is nothing.
template <class Produce>
void note(std::vector<std::string>& log, Index index, Produce produce) {
    try {
        const std::optional<unsigned> value = produce();
        if (value) log.push_back(std::to_string(index) + " gave " + std::to_string(*value));
    } catch (const std::runtime_error& error) {
        log.push_back(std::to_string(index) + " threw " + error.what());
    }
}

TEST_P(PipelineStream, RandomStagesGiveWhatALoopGives) {
    constexpr unsigned items = 60;
    for (unsigned seed = 0; seed < 40; ++seed) {
        std::mt19937 random{seed};
        const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
        std::vector<RandomStage> stages(below(6));
        for (RandomStage& stage : stages) stage = {below(2) == 0, below(3) == 0, below(1000)};

        std::vector<std::string> expected;
        std::vector<RandomStage> in_a_loop = stages;
        for (unsigned item = 0; item < items; ++item) {
            note(expected, item, [&] {
                std::optional value = item;
                for (RandomStage& stage : in_a_loop) value = value ? stage(*value) : value;
                return value;
            });
        }

        std::vector<std::string> actual;
        const auto consume = [&](Outcome<unsigned> outcome) {
            note(actual, outcome.index(), [&] { return outcome.value(); });
        };
        const auto feed = [&](auto& pipeline) {
            for (unsigned item = 0; item < items; ++item) pipeline.push(item);
            pipeline.close();
            pipeline.wait();
            const Index delivered = std::ssize(expected);
            EXPECT_EQ(pipeline.counts(), (PipelineCounts{items, delivered, items - delivered, 0}));
        };
        Builder builder = make_pipeline<unsigned>(runtime, {1 + below(8), 1 + below(3)});
        for (RandomStage& stage : stages) builder = with_stage(std::move(builder), stage);
        if (seed % 2 == 0) {
            auto pipeline = std::move(builder).into(consume);
            feed(pipeline);
        } else {
            auto pipeline = std::move(builder).build();
            const std::jthread pusher{[&] { feed(pipeline); }};
            while (auto outcome = pipeline.pop()) consume(std::move(*outcome));
        }
        ASSERT_EQ(actual, expected) << seed;
    }
}

}  // namespace
}  // namespace tandem::test
