#include <support/test_data.hpp>

#include <cstdlib>

namespace tandem::test {

std::optional<std::filesystem::path> test_data(std::string_view relative_path) {
    const char* variable = std::getenv("TANDEM_TEST_DATA");
    const auto path = std::filesystem::path{variable != nullptr ? variable : TANDEM_TEST_DATA} / relative_path;
    return std::filesystem::exists(path) ? std::optional{path} : std::nullopt;
}

}  // namespace tandem::test
