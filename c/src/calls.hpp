#pragma once

// What the functions of the interface have in common.

#include <tandem/tandem.h>
#include <tandem/memory/placement.hpp>
#include <tandem/queues/error.hpp>
#include <tandem/queues/grid.hpp>

#include <string>

namespace tandem::c {

/// Inside a handler. It keeps the message for the calling thread.
tandem_status status_of_exception() noexcept;

template <class Function>
tandem_status guarded(Function function) noexcept {
    try {
        function();
        return TANDEM_OK;
    } catch (...) {
        return status_of_exception();
    }
}

// These throw UsageError.

template <class T>
T& required(T* pointer, const char* name) {
    if (pointer == nullptr) throw UsageError(std::string{"'"} + name + "' is null");
    return *pointer;
}

Shape shape_of(int dimensions, const std::int64_t* extents);
AccessMode access_mode_of(int mode);

}  // namespace tandem::c
