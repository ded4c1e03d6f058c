#pragma once

#include <tandem/lab/result.hpp>

#include <string>

// Whole lines for a person, safe to show on a terminal.
namespace tandem::cli {

/// The experiments and the platforms.
std::string lab_contents();

std::string as_text(const lab::Result& result);

}  // namespace tandem::cli
