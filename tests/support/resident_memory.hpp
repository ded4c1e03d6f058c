#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <cstdint>
#include <fstream>
#include <stdexcept>

namespace tandem::test {

/// The memory of this process that is in RAM now.
inline std::int64_t resident_bytes() {
    std::ifstream statistics{"/proc/self/statm"};
    std::int64_t mapped_pages = 0;
    std::int64_t resident_pages = 0;
    if (!(statistics >> mapped_pages >> resident_pages)) throw std::runtime_error("cannot read /proc/self/statm");
    return resident_pages * sysconf(_SC_PAGESIZE);
}

/// The most that it has been.
inline std::int64_t peak_resident_bytes() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return std::int64_t{usage.ru_maxrss} * 1024;
}

}  // namespace tandem::test
