#pragma once

#include <pugixml.hpp>

#include <cstddef>
#include <string>
#include <vector>

/// The values of OpenCV's XML storage format. Each function throws Error if the value is missing or malformed.
namespace tandem::haar::xml {

pugi::xml_node child(pugi::xml_node parent, const char* name);

/// The elements of the list `name`, of which there must be at least one.
std::vector<pugi::xml_node> items(pugi::xml_node parent, const char* name);

/// The element's text, split at white space and comments.
std::vector<std::string> words(pugi::xml_node element);

/// Reads the same in every locale.
std::vector<double> numbers(pugi::xml_node element);
std::vector<double> numbers(pugi::xml_node element, std::size_t count);

/// The one number in the child `name`.
double number(pugi::xml_node parent, const char* name);

int to_integer(double number);

}  // namespace tandem::haar::xml
