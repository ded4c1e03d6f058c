#pragma once

namespace tandem::detail {

/// Starts to fetch a cache line that is about to be written, from whichever core has it.
inline void prefetch_for_writing(const void* address) {
#if defined(__x86_64__)
    // The builtin gives this instruction only if the whole file is compiled for a later processor.
    asm("prefetchw %0" : : "m"(*static_cast<const char*>(address)));
#else
    __builtin_prefetch(address, 1);
#endif
}

}  // namespace tandem::detail
