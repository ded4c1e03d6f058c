#pragma once

#include <pybind11/pybind11.h>

namespace tandem::python {

/// Queue, Buffer and Launch.
void define_kernels(pybind11::module_& module);

}  // namespace tandem::python
