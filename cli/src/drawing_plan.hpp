#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace tandem::cli {

/// Where `--draw` puts its pictures.
struct DrawingPlan {
    /// To be created first. Empty if the user named a file.
    std::filesystem::path folder;
    /// One for each input, all different.
    std::vector<std::filesystem::path> files;
};

/// Takes `destination` for a folder if it is one, if it ends in a slash, or if there are several inputs. Writes
/// nothing. Throws UsageError if it does not suit the inputs, or if a picture would replace one of them.
DrawingPlan plan_drawings(const std::filesystem::path& destination, std::span<const std::filesystem::path> inputs);

/// Throws UsageError if one of the `files` that `option` writes is one of the inputs, under whatever name.
void check_inputs_survive(const std::string& option, std::span<const std::filesystem::path> files,
                          std::span<const std::filesystem::path> inputs);

}  // namespace tandem::cli
