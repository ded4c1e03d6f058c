#include "held_work.hpp"
#include "values.hpp"

#include <support/errors.hpp>

#include <algorithm>
#include <array>
#include <span>
#include <thread>

namespace tandem {
namespace {

static_assert(std::is_convertible_v<HostAccess<const int>&, std::span<const int>>);
static_assert(std::is_convertible_v<HostAccess<int>&, std::span<int>>);
static_assert(!std::is_constructible_v<std::span<const int>, HostAccess<const int>>, "it would dangle");
static_assert(!std::is_constructible_v<std::span<const int>, HostAccess<int>>, "it would dangle");
static_assert(std::ranges::random_access_range<HostAccess<int>>);

class HostAccesses : public ::testing::Test {
protected:
    Runtime runtime{"cpu:threads=1"};
    Queue queue{runtime};
    Buffer<int> data{runtime, test::counting(10)};
};

TEST_F(HostAccesses, BehaveLikeASpanOfTheirRange) {
    const HostAccess<int> part = data.write({3, 7});
    std::ranges::sort(part, std::greater{});
    const std::span<const int> span = part;
    EXPECT_THAT(std::vector(span.begin(), span.end()), ::testing::ElementsAre(6, 5, 4, 3));
    EXPECT_TRUE(data.read({9, 9}).empty());
    EXPECT_THROW_SAYING(data.read({5, 11}), UsageError, "5 to 11 are no range within a buffer of 10");
}

TEST_F(HostAccesses, HoldConflictingWorkAndOnlyThat) {
    HostAccess<const int> reading = data.read();
    queue.submit([] {}, reads(data)).wait();
    const Event writer = queue.submit([](View<int> all) { all[0] = 42; }, updates(data));
    EXPECT_TRUE(test::is_held(runtime, writer));
    EXPECT_EQ(reading[0], 0);
    reading.release();
    EXPECT_EQ(data.read()[0], 42);
}

TEST_F(HostAccesses, MakeTheirHoldersWaitForHeldWorkThrow) {
    HostAccess<int> writing = data.write();
    const Event reader = queue.submit([] {}, reads(data));
    const Event indirect = queue.submit([] {}, after(reader));
    EXPECT_THROW_SAYING(indirect.wait(), Error, "this thread still holds");
    EXPECT_THROW_SAYING(queue.wait(), Error, "this thread still holds");
    EXPECT_THROW_SAYING(data.overwrite(), Error, "this thread still holds");

    std::jthread other{[&] { indirect.wait(); }};
    writing[0] = 5;
    writing.release();
    other.join();
    EXPECT_EQ(data.read()[0], 5);
}

TEST_F(HostAccesses, KeepTheMemoryAlive) {
    const HostAccess<const int> survivor = Buffer<int>{runtime, 1000, 3}.read();
    const Buffer<int> next{runtime, 1000, 4};
    EXPECT_EQ(std::reduce(survivor.begin(), survivor.end()), 3000);
}

TEST_F(HostAccesses, FindABufferFilledWithElementsOfAnySize) {
    using Odd = std::array<char, 7>;
    const Odd value{1, 2, 3, 4, 5, 6, 7};
    for (const Index size : {0, 1, 586, 1'000'001}) {
        EXPECT_TRUE(test::values_of(Buffer<Odd>{runtime, size, value}) == std::vector(size, value)) << size;
    }
}

}  // namespace
}  // namespace tandem
