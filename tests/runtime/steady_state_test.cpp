#include "kernels.hpp"

#include <gtest/gtest.h>

#include <malloc.h>

#include <cstdlib>
#include <new>

namespace {

thread_local int allocations = 0;

}  // namespace

// Not inlined, so that the compiler sees new and delete paired, not malloc and delete.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
    ++allocations;
    if (void* memory = std::malloc(bytes)) return memory;
    throw std::bad_alloc{};
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
    std::free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
    std::free(memory);
}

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
        const int before = allocations;
        Event last;
        for (int task = 0; task < 50; ++task) {
            last = queue.dispatch(Grid{10}, test::Saxpy{1}, reads(x, each), updates(y, each), after(last));
            last = queue.submit([] {}, reads(x), updates(y), after(last));
        }
        const int made = allocations - before;
        hold.release();
        last.wait();
        return made;
    };
    EXPECT_GT(submit_batch(), 0) << "the first batch fills the pool";
    // Each record must have served as a task with accesses once, which takes a few batches.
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
    const std::size_t bytes_before = mallinfo2().uordblks;
    for (int readers = 200; readers < 400; ++readers) read_and_write(readers);
    EXPECT_LT(mallinfo2().uordblks, bytes_before + (1 << 20)) << "the lists come to over 2 MiB";
}

}  // namespace
}  // namespace tandem
