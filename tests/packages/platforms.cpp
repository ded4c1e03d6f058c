#include <tandem/lab.hpp>

#include <iostream>

int main() {
    for (const std::string& name : tandem::lab::Platform::names()) std::cout << name << '\n';
}
