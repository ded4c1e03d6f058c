#pragma once

#include "kernels.hpp"
#include "values.hpp"

#include <support/errors.hpp>

#include <gmock/gmock.h>

#include <optional>
#include <string>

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
    std::vector<std::string> unobserved_failures_;
    std::optional<Runtime> runtime_;
    std::optional<Queue> queue_;
};

}  // namespace tandem::test
