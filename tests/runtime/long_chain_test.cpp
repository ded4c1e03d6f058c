// Queued kernels that may be taken tile by tile, over more data than fits in a cache or in a small device.

#include "contract.hpp"

namespace tandem::test {
namespace {

void mix_plainly(int radius, const std::vector<int>& in, std::vector<int>& out) {
    for (Index item = 0; item < std::ssize(out); ++item) {
        int value = out[item] * 3;
        for (Index at = std::max<Index>(item - radius, 0); at <= item + radius && at < std::ssize(in); ++at)
            value += in[at];
        out[item] = value % 10007;
    }
}

TEST_P(Contract, AQueuedChainOfKernelsGivesWhatPlainLoopsDo) {
    const Index size = GetParam().devices.find("emulated") == std::string::npos ? 700'001 : 7001;
    std::mt19937 random{1};
    std::vector<std::vector<int>> expected;
    std::vector<Buffer<int>> buffers;
    buffers.reserve(3);
    for (unsigned number = 0; number < 3; ++number)
        buffers.push_back(buffer_of(size, expected.emplace_back(random_values(size, number))));

    for (const int widest : {0, 0, 3, 3}) {
        Signal gate{1};
        queue().barrier_and({gate});
        for (std::size_t step = 0, from = 0; step < 16; ++step) {
            const std::size_t to = (from + 1 + random() % 2) % buffers.size();
            const int radius = random() % 2 == 0 ? widest : 0;
            run(queue(), Grid{size}, Mix{radius}, reads(buffers[from], halo(radius)), updates(buffers[to], each));
            mix_plainly(radius, expected[from], expected[to]);
            from = to;
        }
        gate.store(0);
        for (std::size_t number = 0; number < buffers.size(); ++number)
            ASSERT_TRUE(values_of(buffers[number]) == expected[number]) << widest;
    }
}

}  // namespace
}  // namespace tandem::test
