#include "allocations.hpp"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

thread_local int allocations = 0;
std::atomic<std::int64_t> live_bytes{0};
std::atomic<bool> is_short{false};
std::atomic<bool> shortage_lasts{false};
std::atomic<int> granted_before_shortage{0};

void* allocate(std::size_t bytes, std::size_t alignment) {
    ++allocations;
    const int left = is_short ? granted_before_shortage-- : 1;
    void* memory = nullptr;
    if (left == 0 || (left < 0 && shortage_lasts) ||
        posix_memalign(&memory, std::max(alignment, sizeof memory), bytes) != 0)
        throw std::bad_alloc{};
    live_bytes += static_cast<std::int64_t>(malloc_usable_size(memory));
    return memory;
}

void deallocate(void* memory) {
    live_bytes -= static_cast<std::int64_t>(malloc_usable_size(memory));
    std::free(memory);
}

}  // namespace

// Not inlined, so that the compiler sees new and delete paired, not malloc and delete.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
    return allocate(bytes, alignof(std::max_align_t));
}
[[gnu::noinline]] void* operator new(std::size_t bytes, std::align_val_t alignment) {
    return allocate(bytes, static_cast<std::size_t>(alignment));
}
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept try {
    return allocate(bytes, alignof(std::max_align_t));
} catch (const std::bad_alloc&) {
    return nullptr;
}
[[gnu::noinline]] void* operator new(std::size_t bytes, std::align_val_t alignment,
                                     const std::nothrow_t& /*tag*/) noexcept try {
    return allocate(bytes, static_cast<std::size_t>(alignment));
} catch (const std::bad_alloc&) {
    return nullptr;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept {
    deallocate(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
    deallocate(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
    deallocate(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
    deallocate(memory);
}

namespace tandem::test {

int allocations_so_far() {
    return allocations;
}

std::int64_t allocated_bytes() {
    return live_bytes;
}

Shortage::Shortage(int first, bool lasts) {
    granted_before_shortage = first;
    shortage_lasts = lasts;
    is_short = true;
}

Shortage::~Shortage() {
    is_short = false;
}

bool Shortage::has_struck() {
    return granted_before_shortage < 0;
}

}  // namespace tandem::test
