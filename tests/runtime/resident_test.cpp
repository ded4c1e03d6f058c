#include "contract.hpp"
#include "model_kernels.hpp"

namespace tandem::test {
namespace {

using namespace std::chrono_literals;

Index resident_dispatches(const Runtime& runtime) {
    Index count = 0;
    for (const KernelStats& kernel : runtime.stats()) count += kernel.resident_dispatches;
    return count;
}

bool has_accelerator(const Runtime& runtime) {
    return runtime.devices().back().kind != DeviceKind::cpu;
}

int scrambled(int value, int factor) {
    return (value * factor + 1) % 1009;
}

TEST_P(Contract, AResidentQueueMixesWithOrdinaryLaunchesTheHostAndPauses) {
    Queue fast{runtime(), {.resident = resident_kernels().with_units(3)}};
    std::mt19937 random{7};
    for (const auto& [width, placement] :
         {std::pair{1, Placement::zero_copy}, {1, Placement::automatic}, {8, Placement::mirrored}}) {
        const Index size = 256 * width;
        std::vector<int> expected = counting(size);
        Buffer<int> data{runtime(), expected, placement};
        AddTable add{};
        std::iota(std::begin(add.table), std::end(add.table), 0);
        for (int step = 0; step < 300; ++step) {
            switch (const unsigned choice = random() % 12) {
                case 0: data.write()[step % size] = expected[step % size] = step; break;
                case 1:
                    ASSERT_EQ(values_of(data), expected) << "at step " << step;
                    // About as long as the kernel stays, so that packets meet it as it leaves.
                    std::this_thread::sleep_for(random() % 400 * 1us);
                    break;
                case 2:
                    run(fast, Grid{size}.scratch(256 * sizeof(int)), ReverseGroups{}, updates(data, each));
                    for (Index first = 0; first < size; first += 256)
                        std::reverse(&expected[first], &expected[first] + 256);
                    break;
                case 3:
                    run(fast, Grid{256, width}, add, updates(data, each));
                    for (Index i = 0; i < size; ++i) expected[i] += static_cast<int>(i % 256 % 200);
                    break;
                default:
                    const Event done = run(choice == 4 ? queue() : fast, Grid{size}, Scramble{step}, reads(data, each),
                                           writes(data, each));
                    if (choice > 8) done.wait();
                    for (int& value : expected) value = scrambled(value, step);
            }
        }
        EXPECT_EQ(values_of(data), expected);
    }
    EXPECT_EQ(resident_dispatches(runtime()) > 100, has_accelerator(runtime()));
}

TEST_P(Contract, AResidentQueueLaunchesOtherKernelsAndLargeGridsNormally) {
    Queue fast{runtime(), {.resident = resident_kernels()}};
    Buffer<int> data{runtime(), 100'000};
    run(fast, Grid{100'000}, Iota{}, writes(data, each)).wait();
    run(fast, Grid{100}, Iota{}, writes(data, each)).wait();
    run(fast, Grid{100'000}, Scramble{2}, reads(data, each), writes(data, each));
    EXPECT_EQ(data.read()[99'999], scrambled(99'999, 2));
    EXPECT_EQ(resident_dispatches(runtime()), 0);
}

TEST_P(Contract, ResidentQueuesGoOnBesideEachOtherAndBesideAllocation) {
    const auto feed = [&](int units) {
        Queue fast{runtime(), {.resident = resident_kernels().with_units(units)}};
        Buffer<int> data{runtime(), 300, Placement::mirrored};
        int expected = 0;
        for (int step = 0; step < 2000; ++step) {
            const Event done = run(fast, Grid{300}, Scramble{3}, reads(data, each), writes(data, each));
            if (step % 700 == 0) done.wait();  // More packets in between than the ring holds.
            expected = scrambled(expected, 3);
        }
        EXPECT_EQ(values_of(data), std::vector(300, expected));
    };
    const std::jthread feeders[] = {std::jthread{feed, 1}, std::jthread{feed, 1}, std::jthread{feed, 2}};
    for (Index size = 1000; size < 1'000'000; size *= 3) {
        Buffer<int> passing{runtime(), size};
        run(queue(), Grid{size}, Iota{}, writes(passing, each));
        EXPECT_EQ(passing.read()[size - 1], size - 1);
    }
}

TEST(ResidentQueues, RefuseADeviceThatIsNotThere) {
    Runtime runtime{"cpu,emulated"};
    EXPECT_THROW_SAYING((Queue{runtime, {.resident = resident_kernels().on(2)}}), UsageError, "no accelerator 2");
    EXPECT_THROW_SAYING((Queue{runtime, {.resident = resident_kernels().with_units(0)}}), UsageError, "1 unit or more");
}

}  // namespace
}  // namespace tandem::test
