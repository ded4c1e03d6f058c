#pragma once

#include <string>
#include <string_view>

namespace tandem::cli {

/// Call it before any file is opened. Writing to a standard stream that is closed, or past the limit on a file's size,
/// then fails as any other write does.
void prepare_output();

/// Throws Error if anything that was written to standard output or standard error has been lost.
void finish_output();

/// Writes to standard output and flushes, so that a reader gets each result whole and at once.
/// Throws Error if the text cannot be written.
void print(std::string_view text);

/// Writes the message, whatever bytes it holds, as one line on standard error.
void complain(std::string_view message);

/// The text with `\xNN` for each byte that is not valid UTF-8, or that would steer a terminal instead of showing.
std::string printable(std::string_view text);

}  // namespace tandem::cli
