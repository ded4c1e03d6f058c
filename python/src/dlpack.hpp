#pragma once

#include "any_buffer.hpp"
#include "gil.hpp"

namespace tandem::python {

/// What a capsule says of a tensor on a GPU: its address, the GPU's number, its type as NumPy spells it, its shape, and
/// its strides in bytes. The memory lives as long as the capsule. Throws UsageError.
py::tuple describe_tensor(const py::capsule& capsule);

/// One that owns the buffer, whose values it lends in the memory of `device`. That is the GPU of that `number`.
py::capsule export_tensor(AnyBuffer buffer, const DeviceInfo& device, int number, char kind);

}  // namespace tandem::python
