#pragma once

#include "kernels.hpp"
#include "values.hpp"

#include <support/errors.hpp>

#include <gmock/gmock.h>
#include <oneapi/tbb/global_control.h>

#include <optional>
#include <string>
#include <thread>

namespace tandem::test {

struct DeviceMix {
    std::string devices;
    /// Every device gets an equal share of every dispatch, where the adaptive policy might leave some out.
    bool equal_shares = false;
};

/// Runs a test once for each device and mix of devices.
class Contract : public ::testing::TestWithParam<DeviceMix> {
protected:
    void SetUp() override;
    void TearDown() override;

    Runtime& runtime() { return *runtime_; }
    Queue& queue() { return *queue_; }

    /// A buffer of `shape` that holds `values`.
    Buffer<int> buffer_of(Shape shape, const std::vector<int>& values);

private:
    /// Lets oneTBB start eight threads on a small machine too, where some races need more than two.
    tbb::global_control parallelism_{tbb::global_control::max_allowed_parallelism,
                                     std::max<std::size_t>(8, std::thread::hardware_concurrency())};
    std::vector<std::string> unobserved_failures_;
    std::optional<Runtime> runtime_;
    std::optional<Queue> queue_;
};

}  // namespace tandem::test
