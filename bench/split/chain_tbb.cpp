#include "chain.hpp"

#include <oneapi/tbb/parallel_for.h>

namespace tandem::bench {
namespace {

template <int Length>
#if defined(__x86_64__) && !defined(__clang__)
__attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#endif
void chain_over(const float* __restrict x, float* __restrict y, Index first, Index last) {
    for (Index i = first; i < last; ++i) y[i] = multiply_add_chain<Length>(x[i], y[i]);
}

}  // namespace

template <int Length>
void chain_with_tbb(const float* x, float* y, Index size) {
    tbb::parallel_for(tbb::blocked_range<Index>{0, size},
                      [=](tbb::blocked_range<Index> part) { chain_over<Length>(x, y, part.begin(), part.end()); });
}

template void chain_with_tbb<1>(const float*, float*, Index);
template void chain_with_tbb<16>(const float*, float*, Index);
template void chain_with_tbb<64>(const float*, float*, Index);
template void chain_with_tbb<256>(const float*, float*, Index);

}  // namespace tandem::bench
