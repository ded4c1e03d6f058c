#pragma once

// These take a long time, unless the cache has the code. Any thread.

#include <tandem/jit/source_kernel.hpp>
#include <tandem/queues/error.hpp>

#include <string>

namespace tandem::detail::jit {

/// The message says what to install.
class NoCompiler : public Error {
public:
    using Error::Error;
};

/// Compiles a shared object and loads it for good. Returns its handle. Throws NoCompiler, or Error with its messages.
void* compile_for_host(const std::string& source, const std::string& architecture, const SourceOptions& options);

/// The same, but it returns what the driver loads.
std::string compile_for_gpu(const std::string& source, const std::string& architecture, const SourceOptions& options);

/// Waits for the compilers that are running.
void finish_compiling();

}  // namespace tandem::detail::jit
