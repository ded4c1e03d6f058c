#pragma once

#include <tandem/tandem.hpp>

namespace tandem::test {

/// Adds 1 to one counter, on the given device.
Event count_on(DeviceId device, Queue& queue, Buffer<int>& counters, Index slot, const Event& earlier);

}  // namespace tandem::test
