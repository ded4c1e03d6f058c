#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

namespace tandem::detail::jit {

/// Empty if it cannot be read.
inline std::string contents_of(const std::filesystem::path& file) {
    std::ostringstream contents;
    contents << std::ifstream{file, std::ios::binary}.rdbuf();
    return std::move(contents).str();
}

inline bool write_file(const std::filesystem::path& file, std::string_view contents) {
    std::ofstream out{file, std::ios::binary};
    out << contents;
    out.close();
    return out.good();
}

}  // namespace tandem::detail::jit
