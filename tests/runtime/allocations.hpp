#pragma once

// What this program's operator new counts, and how it is made to fail.

#include <cstdint>

namespace tandem::test {

/// By the calling thread.
int allocations_so_far();
/// What all threads have allocated and not freed, as the heap counts it.
std::int64_t allocated_bytes();

/// While it lives, the allocation with this number fails, counted over all threads from 0. So do all after it if the
/// shortage `lasts`.
class Shortage {
public:
    Shortage(int first, bool lasts);
    ~Shortage();
    Shortage(const Shortage&) = delete;
    Shortage& operator=(const Shortage&) = delete;

    static bool has_struck();
};

}  // namespace tandem::test
