#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tandem::test {

/// One of the parsers that Tandem has of its own.
struct Parser {
    std::string_view name;
    /// Inputs that it accepts.
    std::vector<std::string> (*examples)();
    /// Parses the input and uses the result. Whatever the input, it returns or throws Error.
    void (*use)(std::string_view input);
};

std::span<const Parser> parsers();

}  // namespace tandem::test
