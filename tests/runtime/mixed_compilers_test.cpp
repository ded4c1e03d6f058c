#include "mixed_compilers.hpp"

#include <support/devices.hpp>
#include <support/errors.hpp>

namespace tandem::test {
namespace {

Event iota_from_host_compiler(Queue& queue, Buffer<int>& out) {
    return queue.dispatch(Grid{out.size()}, Iota{}, writes(out, each));
}

TEST(MixedCompilers, KernelsOfBothRunOnTheCpu) {
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    Buffer<int> first{runtime, 100};
    Buffer<int> second{runtime, 100};
    iota_from_host_compiler(queue, first);
    double_with_kernel_lambda(queue, first);
    iota_from_gpu_compiler(queue, second);
    double_with_plain_lambda(queue, second);
    EXPECT_EQ(first.read()[99], 198);
    EXPECT_EQ(second.read()[99], 198);
}

TEST(MixedCompilers, TheLinkerKeepsTheGpuCode) {
    SKIP_WITHOUT_DEVICES("gpu");
    Runtime runtime{"gpu"};
    Queue queue{runtime};
    Buffer<int> data{runtime, 100};
    EXPECT_THROW_SAYING(iota_from_host_compiler(queue, data).wait(), Error, "needs GPU code");
    iota_from_gpu_compiler(queue, data);
    double_with_kernel_lambda(queue, data);
    double_with_wrapped_kernel_lambda(queue, data);
    EXPECT_EQ(data.read()[99], 396);
    EXPECT_THROW_SAYING(double_with_plain_lambda(queue, data).wait(), Error, "needs GPU code");
}

TEST(MixedCompilers, KernelsWithoutGpuCodeFallBackToTheCpu) {
    SKIP_WITHOUT_DEVICES("gpu");
    Runtime runtime{{.devices = "cpu,gpu", .policy = fixed_ratio({0, 1})}};
    Queue queue{runtime};
    Buffer<int> data{runtime, 100};
    EXPECT_EQ(iota_from_host_compiler(queue, data).chunks().at(0).device, cpu_device);
    EXPECT_EQ(double_with_kernel_lambda(queue, data).chunks().at(0).device, 1);
    EXPECT_EQ(double_with_plain_lambda(queue, data).chunks().at(0).device, cpu_device);
    EXPECT_EQ(data.read()[99], 396);
}

}  // namespace
}  // namespace tandem::test
