#pragma once

#include "testbed/testbed.hpp"

namespace tandem::lab {

/// Calls `run` over and over for about `seconds`, while another thread reads the energy of `devices`. Without `run`, it
/// only waits. There are up to `stretches` samples, each between two updates of a counter.
Sustained measure_power(const Runtime& runtime, DeviceSet devices, const std::function<void()>& run, double seconds,
                        int stretches);

}  // namespace tandem::lab
