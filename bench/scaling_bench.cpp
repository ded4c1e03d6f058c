// Whether time and memory grow as the job does.
//
// Usage: scaling_bench [ACCELERATOR]    (default: emulated)

#include <tandem/tandem.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <random>
#include <thread>

namespace tandem::bench {

struct AddOne {
    Index first;
    TANDEM_KERNEL void operator()(Item<1> i, View<int> values) const { ++values[first + i[0]]; }
};

struct PushOne {
    TANDEM_KERNEL void operator()(Item<1> /*item*/, Appender<int> list) const { list.push(1); }
};

namespace {

using Clock = std::chrono::steady_clock;
/// Gives a sum that must equal the size.
using Job = Index (*)(Runtime&, Queue&, Index size);

Index sum_of(const Buffer<int>& buffer) {
    const HostAccess<const int> values = buffer.read();
    return std::accumulate(values.begin(), values.end(), Index{0});
}

std::vector<Index> shuffled(Index size) {
    std::vector<Index> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937{std::random_device{}()});
    return order;
}

Index host_ranges(Runtime& runtime, Queue& queue, Index size) {
    Buffer<int> cells{runtime, size};
    for (const Index i : shuffled(size))
        queue.submit([i](View<int> cell) { ++cell[i]; }, updates(cells, Range{i, i + 1}));
    return sum_of(cells);
}

Index writers_then_readers(Runtime& runtime, Queue& queue, Index size) {
    Buffer<int> cells{runtime, size};
    HostAccess<int> hold = cells.write();
    for (Index i = 0; i < size; ++i) queue.submit([i](View<int> cell) { ++cell[i]; }, updates(cells, Range{i, i + 1}));
    for (Index i = 0; i < size; ++i) queue.submit([](View<const int> /*all*/) {}, reads(cells));
    hold.release();
    return sum_of(cells);
}

Index kernel_ranges(Runtime& runtime, Queue& queue, Index size) {
    Buffer<int> cells{runtime, size, 0};
    for (const Index i : shuffled(size)) queue.dispatch(Grid{1}, AddOne{i}, updates(cells, Range{i, i + 1}));
    return sum_of(cells);
}

Index appends_to_one_list(Runtime& runtime, Queue& queue, Index size) {
    AppendList<int> list{runtime};
    for (Index i = 0; i < size; ++i) queue.dispatch(Grid{1}, PushOne{}, appends(list));
    return list.read().size();
}

template <bool IsGraph>
Index many_buffers(Runtime& runtime, Queue& queue, Index size) {
    std::vector<Buffer<int>> buffers(size);
    Graph graph{runtime};
    for (Buffer<int>& buffer : buffers) {
        buffer = {runtime, 256};
        IsGraph ? static_cast<void>(graph.dispatch(Grid{1}, AddOne{0}, updates(buffer)))
                : static_cast<void>(queue.dispatch(Grid{1}, AddOne{0}, updates(buffer)));
    }
    queue.replay(graph);
    return std::accumulate(buffers.begin(), buffers.end(), Index{0},
                           [](Index sum, const Buffer<int>& one) { return sum + sum_of(one); });
}

void show_growth(const char* name, const std::string& devices, Job job, Index size) {
    constexpr int runs = 3;
    const auto mean_milliseconds = [&](Index of) {
        std::chrono::duration<double, std::milli> total{};
        for (int run = 0; run < runs; ++run) {
            Runtime runtime{devices};
            Queue queue{runtime};
            job(runtime, queue, 2);
            const Clock::time_point start = Clock::now();
            if (job(runtime, queue, of) != of) throw Error(std::string{name} + " gave a wrong result");
            queue.wait();
            total += Clock::now() - start;
        }
        return total.count() / runs;
    };
    const double small = mean_milliseconds(size / 10);
    const double large = mean_milliseconds(size);
    std::printf("%-36s %7ld: %8.1f ms, %4.1f times a tenth of it\n", name, size, large, large / small);
}

/// From /proc/self/status.
long mebibytes(const std::string& key) {
    std::ifstream status{"/proc/self/status"};
    for (std::string word; status >> word && word != key;) continue;
    long kibibytes = 0;
    status >> kibibytes;
    return kibibytes >> 10;
}

void show_burst() {
    constexpr int tasks = 10'000'000;
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    Buffer<int> counter{runtime, 1};
    const long before = mebibytes("VmRSS:");
    queue.submit([] { std::this_thread::sleep_for(std::chrono::milliseconds{200}); }, updates(counter));
    for (int task = 0; task < tasks; ++task) queue.submit([](View<int> value) { ++value[0]; }, updates(counter));
    queue.wait();
    if (sum_of(counter) != tasks) throw Error("the chain gave a wrong result");
    std::this_thread::sleep_for(std::chrono::seconds{1});
    std::printf("A chain of %d tasks: %ld MiB before, %ld at the peak, %ld a second later\n", tasks, before,
                mebibytes("VmHWM:"), mebibytes("VmRSS:"));
}

void show_all(const std::string& accelerator) {
    show_burst();
    show_growth("Host tasks on scattered ranges", "cpu", host_ranges, 50'000);
    show_growth("Pending writers, then readers", "cpu", writers_then_readers, 30'000);
    show_growth("Kernels on scattered ranges", accelerator, kernel_ranges, 20'000);
    show_growth("Appends to one list", accelerator, appends_to_one_list, 20'000);
    show_growth("Small buffers beyond the capacity", accelerator + ":capacity=1M", many_buffers<false>, 20'000);
    show_growth("Buffers of one fused graph", accelerator, many_buffers<true>, 20'000);
}

}  // namespace
}  // namespace tandem::bench

int main(int count, char** arguments) try {
    tandem::bench::show_all(count > 1 ? arguments[1] : "emulated");
} catch (const std::exception& error) {
    std::fprintf(stderr, "scaling_bench: %s\n", error.what());
    return 1;
}
