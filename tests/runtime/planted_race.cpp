// A kernel whose items all add to one element. ThreadSanitizer must report it, or it sees nothing in any kernel.

#include <tandem/tandem.hpp>

#include <atomic>

int main() {
    tandem::Runtime runtime{"cpu:threads=2"};
    tandem::Buffer<int> total{runtime, 1};
    // Relaxed, so that it orders nothing. Each item waits for the other, which puts them on two threads.
    std::atomic<int> arrived{0};
    const auto kernel = [&](tandem::Item<1>, tandem::View<int> sum) {
        arrived.fetch_add(1, std::memory_order_relaxed);
        while (arrived.load(std::memory_order_relaxed) < 2) continue;
        ++sum[0];
    };
    tandem::Queue{runtime}.dispatch(tandem::Grid{2}, kernel, updates(total)).wait();
}
