#include "allocations.hpp"
#include "kernels.hpp"

#include <gtest/gtest.h>

namespace tandem {
namespace {

TEST(SteadyState, SubmittingAllocatesNothing) {
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    const Buffer<float> x{runtime, 10, 1.0F};
    Buffer<float> y{runtime, 10};
    const auto submit_batch = [&] {
        // Holding the work makes every batch need the same number of records.
        HostAccess<float> hold = y.write();
        const int before = test::allocations_so_far();
        Event last;
        for (int task = 0; task < 50; ++task) {
            last = queue.dispatch(Grid{10}, test::Saxpy{1}, reads(x, each), updates(y, each), after(last));
            last = queue.submit([] {}, reads(x), updates(y), after(last));
        }
        const int made = test::allocations_so_far() - before;
        hold.release();
        last.wait();
        return made;
    };
    EXPECT_GT(submit_batch(), 0) << "the first batch fills the pool";
    int batches = 0;
    while (submit_batch() > 0) ASSERT_LT(++batches, 20);
}

TEST(SteadyState, ARecordKeepsNoLongListForItsNextUse) {
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    Buffer<float> data{runtime, 1};
    // The writer has a list of all readers, and their number moves it from record to record.
    const auto read_and_write = [&](int readers) {
        HostAccess<float> hold = data.write();
        for (int task = 0; task < readers; ++task) queue.submit([] {}, reads(data), named("reader"));
        queue.submit([] {}, updates(data), named("writer"));
        hold.release();
        queue.wait();
    };
    read_and_write(2000);  // The pool then has all the records that it will need.
    const std::int64_t bytes_before = test::allocated_bytes();
    for (int readers = 200; readers < 400; ++readers) read_and_write(readers);
    EXPECT_LT(test::allocated_bytes(), bytes_before + (1 << 20)) << "the lists come to over 1 MiB";
}

/// The memory for each of `tasks` that `submit` makes, while a barrier holds them.
template <class Submit>
std::int64_t bytes_per_pending_task(Queue& queue, int tasks, Submit submit) {
    Signal held{1};
    queue.barrier_and({held});
    const std::int64_t before = test::allocated_bytes();
    for (int task = 0; task < tasks; ++task) submit(task);
    const std::int64_t bytes = test::allocated_bytes() - before;
    held.store(0);
    queue.wait();
    return bytes / tasks;
}

struct Sum3 {
    void operator()(Item<1> i, View<const int> a, View<const int> b, View<int> sum) const { sum[i] += a[i] + b[i]; }
};

TEST(PendingTasks, WithThreeAccessesTakeUnder512Bytes) {
    for (const bool are_kernels : {false, true}) {
        Runtime runtime{"cpu"};
        Queue queue{runtime};
        std::vector<Buffer<int>> data(3);
        for (Buffer<int>& buffer : data) buffer = {runtime, 1};
        // The barrier and the task before it are its predecessors.
        const auto submit = [&](int task) {
            const Buffer<int>& a = data[task % 3];
            const Buffer<int>& b = data[(task + 1) % 3];
            Buffer<int>& sum = data[(task + 2) % 3];
            are_kernels ? queue.dispatch(Grid{1}, Sum3{}, reads(a, each), reads(b, each), updates(sum, each))
                        : queue.submit([task] { static_cast<void>(task); }, reads(a), reads(b), updates(sum));
        };
        EXPECT_LT(bytes_per_pending_task(queue, 65'000, submit), 512) << are_kernels;
    }
}

TEST(PendingTasks, OfManyWritersAndThenManyReadersTakeNoMoreEach) {
    static constexpr int rows = 8000;
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    Buffer<int> table{runtime, rows};
    const auto submit = [&](int task) {
        if (task < rows)
            return queue.submit([task](View<int> row) { row[task] = 1; }, updates(table, Range{task, task + 1}));
        return queue.submit([](View<const int> all) { EXPECT_EQ(all[0] + all[rows - 1], 2); }, reads(table));
    };
    EXPECT_LT(bytes_per_pending_task(queue, 2 * rows, submit), 1024);
}

}  // namespace
}  // namespace tandem
