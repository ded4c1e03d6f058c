#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>

namespace tandem::detail {

/// All that a file or a pipe holds. Throws Error, with the cause but not the path, also past `max_bytes`.
std::string read_file(const std::filesystem::path& path, std::uintmax_t max_bytes);

/// Replaces the file at `path` with what `write` gives, all at once or not at all. Throws Error.
void replace_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

/// Throws the Error that `replace_file` would for want of a folder or a permission.
void check_replaceable(const std::filesystem::path& path);

}  // namespace tandem::detail
