#pragma once

#include <tandem/tandem.h>
#include <tandem/jit.hpp>

#include "function_kernel.hpp"

#include <variant>

// NOLINTBEGIN(readability-identifier-naming): C has named them.
struct tandem_runtime {
    tandem::Runtime runtime;
};

struct tandem_queue {
    tandem::Queue queue;
};

struct tandem_buffer {
    tandem::detail::ElementType type;
    tandem::detail::BufferHandle handle;
};

struct tandem_mapping {
    tandem::detail::HostTurn turn;
};

struct tandem_kernel {
    std::variant<tandem::SourceKernel, tandem::c::FunctionKernel> kernel;
};

struct tandem_event {
    tandem::Event event;
};
// NOLINTEND(readability-identifier-naming)
