#pragma once

// How a view notices an index outside its footprint.

#include <tandem/devices/gpu/intrinsics.hpp>
#include <tandem/queues/range.hpp>

#include <cstdint>

namespace tandem::detail {

/// A kernel has broken what an access declared. It is no std::exception, so that a kernel's own handlers let it pass.
struct Violation {
    enum class Kind { outside_footprint, left_unset };

    /// Counted from 1. 0: there has been none.
    int access = 0;
    Kind kind = Kind::outside_footprint;
    Index index = 0;
    Range footprint = {};
    Range slices = {};
};

/// A view gets this as a constant, so unchecked loops have no trace of a check.
enum class Checking : std::uint8_t {
    none,
    /// By a comparison and a branch.
    in_line,
    /// By a call, which is slower. But a compiler fuses a product and a sum across a call and not across a branch, so
    /// the kernel rounds as it does unchecked.
    by_call,
};

/// What a checked view knows beside its window.
struct ViewCheck {
    int access = 0;
    /// Those whose footprint the window is.
    Range slices = {};
    /// If not null, `inspect` sets a flag here for each element of the window that it is asked about.
    std::uint8_t* touched = nullptr;
    /// Where a GPU, which cannot throw, leaves the first violation.
    Violation* report = nullptr;

    /// Calls `fail` unless the window has the element.
    void inspect(Index index, Range window) const;

    /// Throws a Violation, or on a GPU reports it and ends the thread.
    [[noreturn]] TANDEM_INLINE void fail(Index index, Range window) const {
#if TANDEM_ON_GPU
        if (*static_cast<volatile int*>(&report->access) == 0 && atomicCAS(&report->access, 0, access) == 0)
            *report = {access, Violation::Kind::outside_footprint, index, window, slices};
        gpu::end_thread();
#else
        throw_violation(index, window);
#endif
    }

private:
    [[noreturn]] void throw_violation(Index index, Range window) const;
};

}  // namespace tandem::detail
