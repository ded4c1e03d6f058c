// Each allocation of a program is made to fail in turn. Its calls may then throw, but nothing may hang, end the process
// or give a wrong value.

#include "allocations.hpp"
#include "kernels.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <optional>

namespace tandem {
namespace {

constexpr Index size = 2000;

struct Increment {
    void operator()(Item<1> i, View<int> values) const { ++values[i]; }
};

struct Total {
    void operator()(Item<1> i, View<const int> values, Reducer<int> total) const { total.add(values[i]); }
};

struct Collect {
    void operator()(Item<1> i, Appender<int> list) const {
        if (i[0] % 2 == 0) list.push(1);
    }
};

/// False if it has read a wrong value.
bool run_program(Runtime& runtime) {
    Queue queue{runtime};
    Signal open{1};
    Buffer<int> data{runtime, size, 1};
    Buffer<int> total{runtime, 1};
    AppendList<int> list{runtime};
    std::vector<int> memory(size, 5);
    auto wrapped = Buffer<int>::wrap(runtime, memory);

    const Event first = queue.dispatch(Grid{size}, Increment{}, updates(data, each), named(std::string(300, 'a')));
    queue.barrier_or({open, first});
    for (Index row = 0; row < 12; ++row)
        queue.submit([row](View<int> values) { ++values[row]; }, updates(data, Range{row, row + 1}));
    queue.dispatch(Grid{size}, Total{}, reads(data, each), reduces(total), after(first));
    queue.dispatch(Grid{size}, Collect{}, appends(list));
    Graph graph{runtime};
    const GraphNode node = graph.dispatch(Grid{size}, Increment{}, updates(wrapped, each));
    graph.dispatch(Grid{size}, Increment{}, updates(wrapped, each));
    graph.submit([] {}, after(node));
    queue.replay(graph).then([] {}).wait();
    queue.wait();
    return total.read()[0] == 2 * size + 12 && list.size() == size / 2 && wrapped.read()[size - 1] == 7;
}

/// The allocations are dealt out to so many tests, since each takes a runtime and its threads.
constexpr int parts = 5;

class OutOfMemory : public ::testing::TestWithParam<std::tuple<const char*, bool, int>> {};

TEST_P(OutOfMemory, FailsTheTaskOrTheCall) {
    const auto [devices, lasts, part] = GetParam();
    const auto ignore = [](const std::string& /*message*/) {};
    const RuntimeOptions options{devices, fixed_ratio({1, 1}), ignore, ignore};
    int failures = 0;
    for (int number = part;; number += parts) {
        std::optional<Runtime> runtime{options};
        std::optional<bool> is_right;
        {
            const test::Shortage shortage{number, lasts};
            try {
                is_right = run_program(*runtime);
            } catch (const std::exception&) {
                ++failures;
            }
            if (number % 2 == 0) runtime.reset();
        }
        ASSERT_NE(is_right, false) << "allocation " << number;
        if (!test::Shortage::has_struck()) {
            EXPECT_EQ(is_right, true);
            break;
        }
        // An emulated device that has met the shortage on its own thread is lost, as a GPU is after a fault.
        if (runtime && runtime->missing_devices().empty()) {
            ASSERT_TRUE(run_program(*runtime)) << "after allocation " << number;
        }
    }
    EXPECT_GT(failures * parts, 30);
}

INSTANTIATE_TEST_SUITE_P(On, OutOfMemory,
                         ::testing::Combine(::testing::Values("cpu", "emulated", "cpu,emulated:capacity=10K"),
                                            ::testing::Bool(), ::testing::Range(0, parts)));

TEST(OutOfMemoryAtTheStart, Throws) {
    int failures = 0;
    for (int number = 0; number == 0 || test::Shortage::has_struck(); ++number) {
        const test::Shortage shortage{number, false};
        try {
            const Runtime runtime{"cpu,emulated"};
        } catch (const std::exception&) {
            ++failures;
        }
    }
    EXPECT_GT(failures, 10);
}

}  // namespace
}  // namespace tandem
