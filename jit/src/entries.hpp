#pragma once

// How a device calls compiled text. That gets a *frame* of 64-bit words, which prelude/kernel.inl describes.

#include <tandem/devices/launch.hpp>

#include <string>

namespace tandem::detail::jit {

/// A kernel from source takes so many at most. A task's body is their values, a word each.
inline constexpr std::size_t most_numbers = 64;

struct Numbers {
    Index words[most_numbers];
};

/// For one whose `late` is a Code.
void set_entries(KernelCode& code);

/// Macros that tell GPU code where the parts of a Violation lie.
std::string describe_reports();

}  // namespace tandem::detail::jit
