#include "model/xml_values.hpp"

#include <tandem/queues/error.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string_view>

namespace tandem::haar::xml {
namespace {

std::string tag(const char* name) {
    return std::string{"<"} + name + ">";
}

double to_number(const std::string& word) {
    std::string_view digits = word;
    const bool negative = digits.starts_with('-');
    if (negative || digits.starts_with('+')) digits.remove_prefix(1);
    // OpenCV writes .Nan and .Inf, which are standard but for the point.
    if (digits.size() > 1 && digits[0] == '.' && digits[1] > '9') digits.remove_prefix(1);

    double value = 0;
    const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc{} || stop != digits.data() + digits.size()) {
        constexpr std::size_t longest_quote = 40;
        throw Error("'" + word.substr(0, longest_quote) + "' is not a number");
    }
    return negative ? -value : value;
}

}  // namespace

pugi::xml_node child(pugi::xml_node parent, const char* name) {
    const pugi::xml_node found = parent.child(name);
    if (!found) throw Error(tag(name) + " is missing");
    return found;
}

std::vector<pugi::xml_node> items(pugi::xml_node parent, const char* name) {
    std::vector<pugi::xml_node> found;
    for (const pugi::xml_node item : child(parent, name).children("_")) found.push_back(item);
    if (found.empty()) throw Error(tag(name) + " is empty");
    return found;
}

std::vector<std::string> words(pugi::xml_node element) {
    constexpr std::string_view space = " \t\r\n";
    std::vector<std::string> found;
    for (const pugi::xml_node piece : element.children()) {
        const std::string_view text = piece.value();
        for (std::size_t begin = text.find_first_not_of(space); begin != std::string_view::npos;) {
            const std::size_t end = text.find_first_of(space, begin);
            found.emplace_back(text.substr(begin, end - begin));
            begin = text.find_first_not_of(space, end);
        }
    }
    return found;
}

std::vector<double> numbers(pugi::xml_node element) {
    const std::vector<std::string> texts = words(element);
    std::vector<double> found(texts.size());
    std::ranges::transform(texts, found.begin(), to_number);
    return found;
}

std::vector<double> numbers(pugi::xml_node element, std::size_t count) {
    std::vector<double> found = numbers(element);
    if (found.size() != count) {
        throw Error(tag(element.name()) + " holds " + std::to_string(found.size()) + " numbers, not " +
                    std::to_string(count));
    }
    return found;
}

double number(pugi::xml_node parent, const char* name) {
    return numbers(child(parent, name), 1).front();
}

int to_integer(double number) {
    if (std::trunc(number) != number || number < std::numeric_limits<int>::min() ||
        number > std::numeric_limits<int>::max()) {
        throw Error("a size, position, index or subset is not a 32-bit integer");
    }
    return static_cast<int>(number);
}

}  // namespace tandem::haar::xml
