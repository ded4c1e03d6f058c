#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace tandem::test {

/// A file or folder of the outside test data, such as "photos/solvay_1927.jpg", or nothing if it is absent. The data
/// lies where the environment variable TANDEM_TEST_DATA says, or else the CMake setting of that name.
std::optional<std::filesystem::path> test_data(std::string_view relative_path);

}  // namespace tandem::test
