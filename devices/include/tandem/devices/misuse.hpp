#pragma once

// How a kernel ends that has asked its Group or a ViewList for what is not there.

#include <tandem/devices/view_check.hpp>

#include <string>

namespace tandem::detail {

/// With CUDA such a kernel traps, which costs its launch nothing and loses the GPU. ROCm would end the process, so with
/// HIP it reports a Violation, as it does on the host. Its value is not here, so that host code is the same for both.
extern const bool gpus_report_misuse;

TANDEM_INLINE Violation misuse(Violation::Kind kind, Index asked, Index limit) {
    return {1, kind, Box{Range{asked, asked}}, Range{0, limit}};
}

/// Throws that.
[[noreturn]] void raise_misuse(Violation::Kind kind, Index asked, Index limit);

/// Empty if it is of another kind.
std::string describe_misuse(const Violation& violation);

/// It does not return. `report` is the launch's, on a GPU.
TANDEM_INLINE void end_for_misuse([[maybe_unused]] Violation::Kind kind, [[maybe_unused]] Index asked,
                                  [[maybe_unused]] Index limit, [[maybe_unused]] Violation* report) {
#if !TANDEM_ON_GPU
    raise_misuse(kind, asked, limit);
#elif TANDEM_HIP
    if (report != nullptr) leave(misuse(kind, asked, limit), report);
    gpu::end_thread();
#else
    __trap();
#endif
}

}  // namespace tandem::detail
