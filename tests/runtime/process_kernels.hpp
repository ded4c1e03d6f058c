#pragma once

#include <tandem/tandem.hpp>

namespace tandem::test {

Event increment(Queue& queue, Buffer<int>& data, DeviceSet devices = DeviceSet::all());

/// A GPU writes through a null pointer. The emulated device is lost by an exception.
Event fault(Queue& queue, DeviceId device);

}  // namespace tandem::test
