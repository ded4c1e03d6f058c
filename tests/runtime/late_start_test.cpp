// Devices that start only when the work calls for them, as the GPUs of `all` do.

#include "kernels.hpp"
#include "values.hpp"

#include <support/scratch_folder.hpp>

#include <gmock/gmock.h>

#include <deque>
#include <thread>

namespace tandem::test {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;

constexpr const char* with_a_late_device = "cpu:threads=2,emulated:start=0.01";

/// The CPU crawls until an accelerator has had a part.
struct Crawl {
    const int* on_host;
    std::atomic<bool>* is_helped;

    void operator()(Item<1> i, View<int> out) const {
        if (&out[i] != on_host + i[0]) *is_helped = true;
        if (!*is_helped) std::this_thread::sleep_for(1ms);
        ++out[i];
    }
};

TEST(LateDevice, IsNotStartedForABriefProgram) {
    Runtime runtime{with_a_late_device};
    Buffer<int> numbers{runtime, 100};
    Queue{runtime}.dispatch(Grid{100}, Iota{}, overwrites(numbers, each));
    EXPECT_EQ(values_of(numbers), counting(100));
    EXPECT_EQ(runtime.started_devices().size(), 1U);
    EXPECT_EQ(runtime.devices().size(), 2U);
}

/// Whether an accelerator had a part.
bool crawl(const RuntimeOptions& options, bool is_divisible) {
    constexpr Index size = 60'000;
    Runtime runtime{options};
    std::vector<int> memory(size);
    auto counts = Buffer<int>::wrap(runtime, memory);
    std::atomic<bool> is_helped{false};
    Queue{runtime}.dispatch(Grid{size}, Crawl{memory.data(), &is_helped},
                            is_divisible ? updates(counts, each) : updates(counts));
    EXPECT_THAT(values_of(counts), Each(1));
    return is_helped;
}

TEST(LateDevice, JoinsALongDispatch) {
    EXPECT_TRUE(crawl({.devices = with_a_late_device}, true));
}

TEST(LateDevice, TakesOverOneThatCannotBeSharedIfItIsMuchFaster) {
    const ScratchFolder folder;
    crawl({.devices = "emulated", .cost_model_file = folder / "costs.json"}, false);
    EXPECT_TRUE(crawl({.devices = with_a_late_device, .cost_model_file = folder / "costs.json"}, false));
}

TEST(LateDevice, IsStartedForManyShortDispatchesWhetherQueuedOrNot) {
    for (const bool are_queued : {true, false}) {
        Runtime runtime{with_a_late_device};
        Queue queue{runtime};
        Buffer<int> counts{runtime, 40'000, 0};
        const auto slow = [](Item<1> i, View<int> out) {
            if (i[0] % 10'000 == 0) std::this_thread::sleep_for(1ms);
            ++out[i];
        };
        int steps = 0;
        for (; steps < (are_queued ? 1000 : 20'000) && runtime.started_devices().size() == 1; ++steps) {
            const Event event = queue.dispatch(Grid{40'000}, slow, updates(counts, each));
            if (!are_queued) event.wait();
        }
        EXPECT_THAT(values_of(counts), Each(steps));
        EXPECT_EQ(runtime.started_devices().size(), 2U) << are_queued;
    }
}

TEST(LateDevice, IsStartedForAStreamThatNeverLetsItsQueueRunEmpty) {
    Runtime runtime{with_a_late_device};
    Queue queue{runtime};
    Buffer<int> counts{runtime, 40'000, 0};
    Signal submitted{0};
    std::deque<Event> in_flight;
    int steps = 0;
    for (; steps < 5000 && runtime.started_devices().size() == 1; ++steps) {
        // Each kernel ends only once the next is there.
        const auto slow = [&submitted, steps](Item<1> i, View<int> out) {
            if (i[0] == 0) submitted.wait(Condition::greater_or_equal, steps + 2);
            if (i[0] % 10'000 == 0) std::this_thread::sleep_for(1ms);
            ++out[i];
        };
        in_flight.push_back(queue.dispatch(Grid{40'000}, slow, updates(counts, each)));
        submitted.add(1);
        if (in_flight.size() < 3) continue;
        in_flight.front().wait();
        in_flight.pop_front();
    }
    submitted.add(1);
    EXPECT_THAT(values_of(counts), Each(steps));
    EXPECT_EQ(runtime.started_devices().size(), 2U);
}

TEST(Explanation, SaysWhereEachKernelRanAndWhyAndWhatMoved) {
    ::testing::internal::CaptureStderr();
    {
        Runtime runtime{{.devices = with_a_late_device, .explains = true}};
        Buffer<int> numbers{runtime, 500'000};
        Queue{runtime}.dispatch(Grid{500'000}, Iota{}, overwrites(numbers, each), on(DeviceSet::accelerators()));
        values_of(numbers);
    }
    EXPECT_THAT(::testing::internal::GetCapturedStderr(),
                AllOf(HasSubstr("trials lost 0.0 ms"), HasSubstr("since the program waited for them"),
                      HasSubstr("Iota\n    1 x only one device can run it\n    emulated0: 100.0% of the items"),
                      HasSubstr("2.0 MB out")));
}

struct Unnamed {
    void operator()(Item<1> /*item*/) const {}
};

TEST(Explanation, LeavesOutUnnamedNamespaces) {
    ::testing::internal::CaptureStderr();
    {
        Runtime runtime{{.devices = "cpu", .explains = true}};
        Queue{runtime}.dispatch(Grid{1}, Unnamed{});
    }
    EXPECT_THAT(::testing::internal::GetCapturedStderr(), HasSubstr("  tandem::test::Unnamed\n"));
}

}  // namespace
}  // namespace tandem::test
