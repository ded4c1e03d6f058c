#pragma once

#include <tandem/runtime/runtime.hpp>

#include <memory>

namespace tandem::python {

/// Python need not destroy a runtime at its end, and its trace would be lost. So this closes it once the interpreter
/// has gone: until then, daemon threads and `atexit` handlers may still use it. Needs the GIL.
void close_after_python(const std::shared_ptr<Runtime>& runtime);

}  // namespace tandem::python
