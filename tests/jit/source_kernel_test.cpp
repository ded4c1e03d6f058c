#include <tandem/jit.hpp>

#include <support/devices.hpp>
#include <support/errors.hpp>
#include <support/own_kernel_cache.hpp>

#include <algorithm>
#include <numeric>
#include <random>
#include <thread>

namespace tandem {
namespace {

using testing::Each;
using testing::ElementsAre;

template <class T>
std::vector<T> values_of(const Buffer<T>& buffer) {
    const HostAccess<const T> values = buffer.read();
    return {values.begin(), values.end()};
}

/// Every device gets a share.
class SourceKernels : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        SKIP_WITHOUT_DEVICES(GetParam());
        const bool is_shared = GetParam().find(',') != std::string::npos;
        runtime.emplace(RuntimeOptions{.devices = GetParam(), .policy = is_shared ? fixed_ratio({1, 1}) : adaptive()});
        queue.emplace(*runtime);
    }

    test::OwnKernelCache cache;
    std::optional<Runtime> runtime;
    std::optional<Queue> queue;
};

INSTANTIATE_TEST_SUITE_P(On, SourceKernels, testing::Values("cpu", "cpu,emulated", "gpu0", "cpu,gpu0"),
                         [](const auto& given) { return test::as_test_name(given.param); });

TEST_P(SourceKernels, TakeNumbersAndViews) {
    const SourceKernel saxpy{"saxpy", R"(
        TANDEM_KERNEL void saxpy(Item<1> i, float a, View<const float> x, View<float> y) { y[i] += a * sqrt(x[i]); })"};
    const Index size = 100'003;
    Buffer<float> x{*runtime, size, 4.0f}, y{*runtime, size, 1.0f};
    for (const float a : {3.0f, 0.5f}) saxpy.dispatch(*queue, Grid{size}, a, reads(x, each), updates(y, each));
    EXPECT_THAT(values_of(y), Each(8.0f));
    EXPECT_EQ(runtime->stats().at(0).name, "saxpy");
}

TEST_P(SourceKernels, AreShared) {
    const SourceKernel number{"number", "TANDEM_KERNEL void number(Item<1> i, View<Index> out) { out[i] = i; }"};
    std::vector<Index> expected(10'000);
    std::iota(expected.begin(), expected.end(), 0);
    Buffer<Index> out{*runtime, std::ssize(expected)};
    std::set<DeviceId> used;
    for (const ChunkRecord& chunk : number.dispatch(*queue, Grid{out.size()}, overwrites(out, each)).chunks())
        used.insert(chunk.device);
    EXPECT_EQ(values_of(out), expected);
    EXPECT_EQ(used.size(), std::ranges::count(GetParam(), ',') + 1);
}

TEST_P(SourceKernels, RunOverTheInteriorOfABlock) {
    const SourceKernel gather{"gather", R"(
        TANDEM_KERNEL void gather(Item<3> at, View<const int> in, View<int> out) {
            const Index x = at[0], y = at[1], z = at[2];
            out[at] = in(x - 1, y, z) + in(x, y + 1, z) + in(x, y, z - 1) + in(x, y, z + 1);
        })"};
    const Shape shape{37, 9, 21};
    Buffer<int> in{*runtime, shape}, out{*runtime, shape};
    std::ranges::generate(in.write(), [next = 0]() mutable { return next++; });
    std::vector<int> expected(shape.size());
    for (int place = 0; place < shape.size(); ++place) {
        const int x = place % 37, y = place / 37 % 9, z = place / (37 * 9);
        if (x > 0 && x < 36 && y > 0 && y < 8 && z > 0 && z < 20) expected[place] = 4 * place + 36;
    }
    for (int round = 0; round < 3; ++round)
        gather.dispatch(*queue, Grid{35, 7, 19}.from(1, 1, 1), reads(in, halo(1)), writes(out, each));
    EXPECT_EQ(values_of(out), expected);
}

TEST_P(SourceKernels, ReduceIntoAnyNumberOfBins) {
    const SourceKernel count{"count", R"(
        TANDEM_KERNEL void count(Item<1> i, View<const int> keys, Reducer<Index> bins, Reducer<int, Maximum> most) {
            bins.add(keys[i] % bins.size(), -3);
            most.add(keys[i]);
        })"};
    std::vector<int> keys(200'001);
    std::ranges::generate(keys,
                          [random = std::mt19937{1}]() mutable { return static_cast<int>(random() % 10'000'000); });
    const Buffer<int> input{*runtime, keys};
    for (const Index size : {1, 7, 1000, 300'000}) {
        std::vector<Index> expected(size);
        for (const int key : keys) expected[key % size] -= 3;
        Buffer<Index> bins{*runtime, size, 5};
        Buffer<int> most{*runtime, 1};
        count.dispatch(*queue, Grid{input.size()}, reads(input, each), reduces(bins), reduces(most, Maximum{}));
        EXPECT_EQ(values_of(bins), expected);
        EXPECT_THAT(values_of(most), ElementsAre(std::ranges::max(keys)));
    }
}

TEST_P(SourceKernels, FailWithTheNumberThatAnItemReturns) {
    const SourceKernel picky{"picky", "TANDEM_KERNEL int picky(Item<1> i, Index bad) { return i == bad ? 42 : 0; }"};
    for (const Index bad : {0, 999})
        EXPECT_THROW_SAYING(picky.dispatch(*queue, Grid{1000}, bad).wait(), Error, "picky returned 42");
    picky.dispatch(*queue, Grid{1000}, Index{1000}).wait();
}

TEST_P(SourceKernels, MayBeSerial) {
    const SourceKernel count{"count",
                             "TANDEM_KERNEL void count(Item<1> i, View<int> out) { out[i + 1] = out[i] + 1; }",
                             {.is_serial = true}};
    Buffer<int> out{*runtime, 1'000'001};
    count.dispatch(*queue, Grid{1'000'000}, updates(out));
    EXPECT_EQ(out.read()[1'000'000], 1'000'000);
}

TEST_P(SourceKernels, AreHeldToTheirFootprints) {
    const SourceKernel shift{"shift", R"(
        TANDEM_KERNEL void shift(Item<1> i, View<const int> in, View<int> out) { out[i] = in[i + 1]; })"};
    Buffer<int> in{*runtime, 1000}, out{*runtime, 1000};
    EXPECT_THROW_SAYING(shift.dispatch(*queue, Grid{1000}, reads(in, each), writes(out, each)).wait(), Error,
                        "footprint");
}

TEST_P(SourceKernels, AreRefusedWithTheCompilersMessage) {
    const SourceKernel wrong{"wrong", "TANDEM_KERNEL void wrong(Item<1> i, View<int> out) {\n out[i] = unheard_of; }"};
    const SourceKernel whole_numbers{"clear", "TANDEM_KERNEL void clear(Item<1> i, View<int> out) { out[i] = 0; }"};
    Buffer<int> numbers{*runtime, 4, 7};
    Buffer<float> fractions{*runtime, 4};
    EXPECT_THROW_SAYING(wrong.dispatch(*queue, Grid{4}, writes(numbers, each)), UsageError, "unheard_of");
    EXPECT_THROW_SAYING(whole_numbers.dispatch(*queue, Grid{4}, writes(fractions, each)), UsageError,
                        "clear(Item<1>, View<float>) does not compile");
    EXPECT_THROW_SAYING(SourceKernel("no name", ""), UsageError, "name");
    EXPECT_THAT(values_of(numbers), Each(7));
}

TEST_P(SourceKernels, CanBeDispatchedFromSeveralThreads) {
    const SourceKernel step{"step", "TANDEM_KERNEL void step(Item<1> i, View<int> values) { ++values[i]; }"};
    Buffer<int> values{*runtime, 1000};
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
        thread = std::jthread{[&] {
            for (int round = 0; round < 50; ++round) step.dispatch(*queue, Grid{1000}, updates(values, each));
        }};
    }
    threads.clear();
    EXPECT_THAT(values_of(values), Each(200));
}

}  // namespace
}  // namespace tandem
