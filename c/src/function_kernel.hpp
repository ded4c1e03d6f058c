#pragma once

// Tasks that call C functions. Submitting one throws as `Queue::dispatch` does.

#include <tandem/tandem.h>
#include <tandem/runtime/queue.hpp>

#include "arguments.hpp"

#include <string>

namespace tandem::c {

class FunctionKernel {
public:
    FunctionKernel(const std::string& name, tandem_chunk_function function, void* context);

    Event dispatch(Queue& queue, const Geometry& geometry, const Arguments& arguments) const;

private:
    const detail::KernelCode* code_;
    tandem_chunk_function function_;
    void* context_;
};

Event submit(Queue& queue, tandem_host_function function, void* context, const Arguments& arguments);

}  // namespace tandem::c
