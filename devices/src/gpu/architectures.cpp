#include <tandem/devices/gpu/gpu_device.hpp>
#include <tandem/queues/error.hpp>

#include <cstdlib>
#include <sstream>
#include <string>

namespace tandem::detail {
namespace {

bool runs_on_nvidia(int capability, const std::string& built) {
    char* suffix = nullptr;
    const long oldest = std::strtol(built.c_str(), &suffix, 10);
    if (oldest == 0) return true;  // A word such as all-major, whose meaning only the compiler knows.
    if (*suffix == 'a') return capability == oldest;
    // Unless it was left out, there is PTX, which the driver compiles for any later card.
    const bool is_for_one_generation = *suffix == 'f' || built.ends_with("-real");
    return capability >= oldest && (!is_for_one_generation || capability / 10 == oldest / 10);
}

/// Each is a processor and its features, such as gfx90a:xnack-. Code that names no feature runs with and without it.
bool runs_on_amd(const std::string& card, const std::string& built) {
    std::istringstream parts{built};
    for (std::string part; std::getline(parts, part, ':');) {
        if ((":" + card + ":").find(":" + part + ":") == std::string::npos) return false;
    }
    return true;
}

}  // namespace

void require_code_for(std::string_view architecture, std::string_view built) {
    const bool is_nvidia = architecture.starts_with("sm_");
    const std::string name{architecture.substr(is_nvidia ? 3 : 0)};
    std::istringstream list{std::string{built}};
    for (std::string one; std::getline(list, one, ',');) {
        if (is_nvidia ? runs_on_nvidia(std::stoi(name), one) : runs_on_amd(name, one)) return;
    }
    throw Error("Tandem has no code for " + std::string{architecture} + ", only for " + std::string{built} +
                "; build it with -DTANDEM_GPU_ARCHS=" + name + ", unless CMake says that it leaves that out");
}

}  // namespace tandem::detail
