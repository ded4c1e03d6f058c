#include <support/devices.hpp>
#include <tandem/queues/error.hpp>
#include <tandem/runtime/runtime.hpp>

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace tandem::test {

std::optional<std::string> why_unavailable(std::string_view device_list) {
    if (device_list.find("gpu") == std::string_view::npos || std::getenv("TANDEM_REQUIRE_GPU") != nullptr) return {};
    static const auto reason = []() -> std::optional<std::string> {
        try {
            const Runtime runtime{"gpu"};
            return std::nullopt;
        } catch (const Error& error) {
            return error.what();
        }
    }();
    return reason;
}

std::string as_test_name(std::string_view device_list) {
    std::string name{device_list};
    std::ranges::replace_if(
        name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    return name;
}

}  // namespace tandem::test
