#pragma once

#include <optional>
#include <string>
#include <string_view>

// Compiled code on disk, by all the text that it depends on. Any thread of any process. The cache only saves time, so
// an entry that is damaged or cannot be written counts as absent, and so does a folder that others could write to.
namespace tandem::detail::jit {

std::optional<std::string> find_cached(std::string_view key);

/// Then removes the entries that were used longest ago, until the rest are within the limit.
void add_to_cache(std::string_view key, std::string_view code);

}  // namespace tandem::detail::jit
