// The algorithms as the host compiler builds them: their options, errors and limits.

#include "calls.hpp"

#include <support/devices.hpp>
#include <support/errors.hpp>
#include <tandem/algorithms.hpp>

#include <array>
#include <atomic>
#include <cmath>
#include <random>

namespace tandem::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

template <class T>
std::vector<T> contents(const Buffer<T>& buffer) {
    const HostAccess<const T> all = buffer.read();
    return {all.begin(), all.end()};
}

struct IsOdd {
    bool operator()(int value) const { return value % 2 != 0; }
};

class AlgorithmUsage : public ::testing::Test {
protected:
    /// Each algorithm of several tasks once.
    template <class... Options>
    void run_all(const Options&... options) {
        inclusive_scan(queue, ones, out, options...);
        copy_if(queue, ones, out, count, IsOdd{}, options...);
        histogram(queue, ones, Subrange{out, {0, 9}}, std::identity{}, options...);
        sort(queue, out, options...);
    }

    /// The kernels that gave work to exactly these devices.
    int kernels_on(DeviceSet devices) const {
        return static_cast<int>(std::ranges::count_if(runtime.stats(), [&](const KernelStats& kernel) {
            DeviceSet used;
            for (const DeviceStats& device : kernel.devices) {
                if (device.items > 0) used.insert(device.device);
            }
            return used == devices;
        }));
    }

    static constexpr int size = 100'000;
    Runtime runtime{"cpu,emulated"};
    Queue queue{runtime};
    const Buffer<int> ones{runtime, size, 1};
    Buffer<int> out{runtime, size};
    Buffer<Index> count{runtime, 1};
};

TEST_F(AlgorithmUsage, DevicesShareEveryPassButTheMergeOfASort) {
    run_all(with_policy(fixed_ratio({1, 1})));
    queue.wait();
    EXPECT_EQ(kernels_on({0, 1}), 6);
}

TEST_F(AlgorithmUsage, TheChoiceOfDevicesHoldsForEveryPass) {
    run_all(on({1}));
    queue.wait();
    EXPECT_EQ(kernels_on({1}), 7);
}

TEST_F(AlgorithmUsage, CountsThatCouldOverflowAreRefused) {
    Buffer<std::uint8_t> counts{runtime, 4};
    EXPECT_THROW_SAYING(histogram(queue, Buffer<int>{runtime, 256}, counts, EvenBins{0, 4}), UsageError, "too narrow");
    histogram(queue, Buffer<int>{runtime, 255}, counts, EvenBins{0, 4});
    EXPECT_EQ(counts.read()[0], 255);
}

TEST_F(AlgorithmUsage, ASignalIsDecrementedOnceAtTheEnd) {
    Signal open{4};
    HostAccess<int> held = out.write();
    run_all(decrements(open));
    count.read();  // The first passes need no output, and do run.
    EXPECT_EQ(open.load(), 4);
    held.release();
    queue.wait();
    EXPECT_EQ(open.load(), 0);
}

TEST_F(AlgorithmUsage, NoPassStartsBeforeTheEventsThatItNames) {
    std::atomic<int> calls = 0;
    const Event failed = queue.submit([] { throw Error("no input"); });
    const Event copied = copy_if(
        queue, ones, out, count, [&](int) { return ++calls > 0; }, after(failed), named("the filter"));
    EXPECT_THROW_SAYING(copied.wait(), Error, "the filter was skipped");
    EXPECT_THROW_SAYING(count.read(), Error, "no input");
    EXPECT_EQ(calls, 0);
}

TEST_F(AlgorithmUsage, AFailureInAnEarlyPassReachesTheEventAndTheOutput) {
    const Event scanned = inclusive_scan(
        queue, ones, out, [](int, int) -> int { throw Error("no sum"); }, on({cpu_device}));
    EXPECT_THROW_SAYING(scanned.wait(), Error, "no sum");
    EXPECT_THROW_SAYING(out.read(), Error, "no sum");
}

TEST_F(AlgorithmUsage, CopyIfNeedsRoomOnlyForWhatItSelects) {
    const Buffer<int> in{runtime, std::vector{2, 3, 5, 6, 7}};
    Buffer<int> three{runtime, 3};
    copy_if(queue, in, three, count, IsOdd{});
    EXPECT_THAT(contents(three), ElementsAre(3, 5, 7));
    EXPECT_THROW_SAYING(copy_if(queue, ones, three, count, IsOdd{}).wait(), Error,
                        "copy_if selected 100000 elements, but its output has room for 3");
}

TEST_F(AlgorithmUsage, CopyIfMovesElementsOfAnySize) {
    const auto try_with = [&]<class T>(T unused) {
        std::mt19937 random{1};
        std::vector<T> values(10'001);
        for (std::byte& byte : std::as_writable_bytes(std::span{values})) byte = static_cast<std::byte>(random());
        const auto is_odd = [](const T& value) { return std::bit_cast<std::array<char, sizeof(T)>>(value)[0] % 2; };
        std::vector<T> expected(values.size(), unused);
        Buffer<T> selected{runtime, expected};
        copy_if(queue, Buffer<T>{runtime, values}, selected, count, is_odd, on({cpu_device}));
        std::ranges::copy_if(values, expected.begin(), is_odd);
        EXPECT_TRUE(contents(selected) == expected) << sizeof(T) << " bytes";
    };
    try_with(std::uint64_t{7});
    try_with(std::array<char, 3>{7});
}

TEST_F(AlgorithmUsage, ALaterKernelReadsATotal) {
    Buffer<int> least{runtime, 1};
    exclusive_scan(queue, ones, out, 40);
    reduce(queue, out, least, Minimum{});
    queue.dispatch(
        Grid{size}, [](Item<1> i, View<const int> total, View<int> data) { data[i] = total[0]; }, reads(least),
        writes(out, each));
    EXPECT_THAT(contents(out), Each(40));
}

TEST_F(AlgorithmUsage, AWrappedTemporaryIsDoneWhenItsStatementEnds) {
    std::vector values{3, 1, 2};
    sort(queue, Buffer<int>::wrap(runtime, values));
    EXPECT_THAT(values, ElementsAre(1, 2, 3));
}

TEST_F(AlgorithmUsage, TwoPartsOfOneBufferMayBeInputAndOutput) {
    Buffer<int> data{runtime, {3, 2}, 2};
    inclusive_scan(queue, Subrange{data, {0, 3}}, Subrange{data, {3, 6}});
    EXPECT_THAT(contents(data), ElementsAre(2, 2, 2, 2, 4, 6));
}

TEST_F(AlgorithmUsage, ArgumentsThatCannotWorkAreRefusedByName) {
    const Subrange front{out, {0, 9}};
    const Subrange shifted{out, {1, 10}};
    Buffer<Index> two{runtime, 2};
    Buffer<int> moved_from;
    EXPECT_THROW_SAYING(Subrange(out, {5, size + 1}), UsageError, "5 to 100001 are no range within a buffer of 100000");
    EXPECT_THROW_SAYING(transform(queue, ones, front, std::negate{}), UsageError,
                        "transform was given an input of 100000 elements, but an output of 9");
    EXPECT_THROW_SAYING(transform_reduce(queue, ones, front, count, std::plus{}), UsageError, "a second input of 9");
    EXPECT_THROW_SAYING(inclusive_scan(queue, front, shifted), UsageError, "must be its input itself, or not overlap");
    EXPECT_THROW_SAYING(copy_if(queue, out, out, count, IsOdd{}), UsageError, "copy_if must not overlap its input");
    EXPECT_THROW_SAYING(copy_if(queue, ones, out, two, IsOdd{}), UsageError, "one element for its count, not of 2");
    EXPECT_THROW_SAYING(transform_reduce(queue, ones, ones, two, std::plus{}), UsageError, "a buffer of one element");
    EXPECT_THROW_SAYING(histogram(queue, out, front, std::identity{}), UsageError, "must not overlap its input");
    EXPECT_THROW_SAYING(histogram(queue, ones, out, EvenBins{1, 1}), UsageError, "the lower below the upper");
    EXPECT_THROW_SAYING(histogram(queue, ones, out, EvenBins{0, HUGE_VAL}), UsageError, "finite bounds");
    EXPECT_THROW_SAYING(sort(queue, moved_from), UsageError, "holds nothing");
    EXPECT_THAT(contents(out), Each(0));
}

TEST_F(AlgorithmUsage, ASortOverNaNsFailsOrKeepsItsElements) {
    std::vector<float> values(size);
    for (int i = 0; i < size; ++i) values[i] = i % 3 == 0 ? std::nanf("") : static_cast<float>(i * 7919 % 1000);
    Buffer<float> data{runtime, values};
    const auto numbers = [](std::vector<float> all) {
        std::erase_if(all, [](float value) { return std::isnan(value); });
        std::ranges::sort(all);
        return all;
    };
    try {
        sort(queue, data).wait();
        EXPECT_EQ(numbers(contents(data)), numbers(values));
    } catch (const Error& error) {
        EXPECT_THAT(error.what(), ::testing::HasSubstr("no strict weak order"));
    }
}

TEST(AlgorithmLimits, CountsAndPlacesHave64Bits) {
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    // Pages that are only read stay the system's one page of zeros.
    const Index size = (Index{1} << 32) + 1000;
    Buffer<std::uint8_t> bytes{runtime, size};
    const Subrange last{bytes, {size - 10, size}};
    for_each(queue, last, [](std::uint8_t& byte) { byte = 1; });
    inclusive_scan(queue, last, last);
    Buffer<Index> zeros{runtime, 1};
    count_zeros(queue, Subrange{bytes}, zeros);
    EXPECT_EQ(zeros.read()[0], size - 10);
    EXPECT_EQ(bytes.read({size - 1, size})[0], 10);
}

TEST(AlgorithmLimits, AGpuTakesMoreThanFourBillionElements) {
    SKIP_WITHOUT_DEVICES("gpu0");
    Runtime runtime{"gpu0"};
    const Index size = (Index{1} << 32) + 1000;
    if (runtime.devices().back().memory_bytes < 16 * size) GTEST_SKIP() << "the GPU has too little memory";
    Queue queue{runtime};
    Buffer<int> data{runtime, size};
    add_to_each(queue, Subrange{data}, 1);
    add_to_each(queue, {data, {size - 3, size}}, -2);

    Buffer<Index> results{runtime, 2};
    count_values(queue, Subrange{data}, Subrange{results});
    EXPECT_THAT(contents(results), ElementsAre(0, size - 3));
    Buffer<Index> total{runtime, 1};
    sum(queue, Subrange{data}, total);
    EXPECT_EQ(total.read()[0], size - 6);
    {
        Buffer<Index> sums{runtime, size};
        running_sums(queue, Subrange{data}, Subrange{sums});
        fetch_last(queue, sums, total);
        EXPECT_EQ(total.read()[0], size - 6);
    }
    Buffer<int> copied{runtime, size};
    copy_below(queue, Subrange{data}, Subrange{copied}, total, 2);
    EXPECT_EQ(total.read()[0], size);
    sum(queue, {copied, {size - 4, size}}, total);
    EXPECT_EQ(total.read()[0], -2);
}

TEST(AlgorithmCompilers, OnlyCallsThatAGpuCanMakeRunOnOne) {
    SKIP_WITHOUT_DEVICES("gpu0");
    Runtime runtime{{.devices = "cpu,gpu0", .policy = one_device(1)}};
    Queue queue{runtime};
    Buffer<int> data{runtime, std::vector{3, 1, 2}};
    const auto device_of = [](const Event& event) { return event.chunks().at(0).device; };
    EXPECT_EQ(device_of(sort(queue, Subrange{data})), cpu_device);
    EXPECT_EQ(device_of(sort_rising(queue, Subrange{data})), 1);
    EXPECT_EQ(device_of(add_to_each(queue, Subrange{data}, 1)), 1);
    EXPECT_EQ(device_of(negate_by_plain_lambda(queue, Subrange{data})), cpu_device);
    EXPECT_EQ(device_of(negate_by_function_pointer(queue, Subrange{data})), cpu_device);
    EXPECT_THAT(contents(data), ElementsAre(2, 3, 4));
}

TEST(Sort, OrdersNumbersOfEveryKind) {
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    const auto check = [&]<class T>(T scale) {
        std::vector<T> values(100'000);
        std::ranges::generate(values, [&, random = std::minstd_rand{}]() mutable {
            return static_cast<T>(static_cast<T>(static_cast<int>(random() % 60'000) - 30'000) * scale);
        });
        std::vector<T> expected = values;
        std::ranges::sort(expected);
        sort(queue, Buffer<T>::wrap(runtime, values));
        EXPECT_EQ(values, expected);
    };
    check(std::int16_t{1});
    check(std::uint32_t{3});
    check(std::int64_t{1} << 40);
    check(std::uint64_t{1} << 40);
    check(0.1f);
    check(0.1);
}

}  // namespace
}  // namespace tandem::test
