// The libFuzzer target of the parser that TANDEM_PARSER names. Its last argument is a folder for the corpus, to which
// the parser's examples are added.

#include "parsers.hpp"

#include <tandem/queues/error.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>

namespace {

const tandem::test::Parser* parser = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
    const char* name = std::getenv("TANDEM_PARSER");
    const std::span all = tandem::test::parsers();
    const auto found = std::ranges::find(all, name != nullptr ? name : "", &tandem::test::Parser::name);
    if (found == all.end()) {
        for (const tandem::test::Parser& one : all) std::cout << one.name << '\n';
        std::exit(name != nullptr ? 2 : 0);
    }
    parser = &*found;
    const std::string corpus = (*arguments)[*count - 1];
    for (const std::string& example : parser->examples())
        std::ofstream{corpus + "/example-" + std::to_string(std::hash<std::string>{}(example))} << example;
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    try {
        parser->use({reinterpret_cast<const char*>(bytes), size});
    } catch (const tandem::Error&) {
        // A refusal is fine.
    }
    return 0;
}

// NOLINTEND(readability-identifier-naming)
