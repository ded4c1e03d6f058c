#pragma once

#include <tandem/queues/error.hpp>

#include <array>
#include <csetjmp>
#include <cstdio>
#include <string>

namespace tandem::haar {

/// Turns a failure inside libjpeg or libpng into an Error. Their error handlers must not return, and an exception
/// may not pass through C code, so the way out is a long jump.
class ErrorTrap {
public:
    /// `context` starts each message and must outlive the trap.
    explicit ErrorTrap(const char* context) : context_(context) {}
    ErrorTrap(const ErrorTrap&) = delete;
    ErrorTrap& operator=(const ErrorTrap&) = delete;

    /// Runs `calls`, and throws if they reach `spring`. The jump runs no destructor, so `calls` must own nothing.
    template <class Calls>
    void run(const Calls& calls) {
        // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
        if (setjmp(target_) != 0) throw Error(std::string{context_} + ": " + reason_.data());
        calls();
    }

    /// Only for callbacks of the library, during `run`.
    [[noreturn]] void spring(const char* reason) {
        std::snprintf(reason_.data(), reason_.size(), "%s", reason);
        std::longjmp(target_, 1);  // NOLINT(modernize-avoid-setjmp-longjmp)
    }

private:
    const char* context_;
    std::array<char, 256> reason_{};
    std::jmp_buf target_{};
};

}  // namespace tandem::haar
