#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace tandem::haar {

/// A file for a `BatchDetector`.
struct Input {
    /// `-` is standard input. A string, which takes a fraction of a path's memory: there may be millions.
    std::string path;
    /// For a file that was found in a folder, how many characters of `path` name that folder. Else 0.
    std::size_t folder_length = 0;
    /// Set if this is a folder whose files could not all be listed.
    std::error_code listing_error{};

    bool is_standard_input() const { return path == "-"; }
    bool is_from_folder() const { return folder_length > 0; }

    /// The path from the folder in which it was found.
    std::string_view path_in_folder() const { return std::string_view{path}.substr(folder_length); }
};

/// The paths in their order, with each folder replaced by the files in it and below it.
///
/// The entries of a folder are sorted by the bytes of their names, in any locale, and a subfolder's files take its
/// place. Inside a folder, links to files are listed, but not links to folders, pipes or devices. No file is opened,
/// and nothing is thrown for a path that cannot be read: that shows when the input is used.
std::vector<Input> list_inputs(std::span<const std::filesystem::path> paths);

}  // namespace tandem::haar
