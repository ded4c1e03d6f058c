#include "contract.hpp"

#include <list>
#include <memory_resource>

namespace tandem::test {
namespace {

using ::testing::Each;

TEST_P(Contract, WrappedHostMemoryGetsTheResultsWhenItsBufferEnds) {
    for (const Placement placement : {Placement::mirrored, Placement::zero_copy}) {
        for (const Index size : {10, 300'001}) {  // The small ones share a page.
            std::vector x(size, 1.0F);
            std::vector y(size, 2.0F);
            {
                const auto wrapped_x = Buffer<float>::wrap(runtime(), x, placement);
                auto wrapped_y = Buffer<float>::wrap(runtime(), y, placement);
                EXPECT_EQ(wrapped_y.read().data(), y.data());
                for (int step = 0; step < 3; ++step)
                    run(queue(), Grid{size}, Saxpy{1}, reads(wrapped_x, each), updates(wrapped_y, each));
            }
            EXPECT_TRUE(y == std::vector(size, 5.0F));
        }
    }
}

TEST_P(Contract, DeviceMemoryCanBeLentOutAndWrapped) {
    const DeviceId device = runtime().devices().back().id;
    Buffer<float> owner{runtime(), 1000, 2.0F, Placement::mirrored};
    const Buffer<float> one{runtime(), 1000, 1.0F};
    {
        const DeviceAccess<float> lent = owner.lend_to(device);
        auto wrapped = Buffer<float>::wrap(runtime(), lent.data(), lent.size(), device);
        run(queue(), Grid{1000}, Saxpy{1}, reads(one, each), updates(wrapped, each));
        run_with(on({cpu_device}), queue(), Grid{1000}, Saxpy{10}, reads(one, each), updates(wrapped, each));
    }
    EXPECT_THAT(values_of(owner), Each(13));
    EXPECT_THROW_SAYING(owner.lend_to(9), UsageError, "no device 9");
}

TEST_P(Contract, ContainersInAZeroCopyResourceAreReachedFromEveryDevice) {
    constexpr int n = 200;
    ZeroCopyResource resource{runtime()};
    std::pmr::list<Node> chain{&resource};
    Buffer<Node> heads{runtime(), n};
    for (int index = 0; index < n; ++index) {
        chain.push_back({chain.empty() ? nullptr : &chain.back(), index});
        heads.write()[index] = {&chain.back(), 0};
    }
    Buffer<int> sums{runtime(), n};
    run(queue(), Grid{n}, SumChains{}, reads(heads, each), writes(sums, each));
    const std::vector<int> values = values_of(sums);
    for (int index = 0; index < n; ++index) EXPECT_EQ(values[index], index * (index + 1) / 2);
}

}  // namespace
}  // namespace tandem::test
