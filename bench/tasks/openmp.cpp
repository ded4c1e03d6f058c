#include "peers.hpp"

namespace tandem::bench {

Chain make_openmp_chain([[maybe_unused]] long& counter, [[maybe_unused]] int threads) {
#if defined(_OPENMP)
    return [value = &counter, threads](int tasks) {
#pragma omp parallel num_threads(threads)
#pragma omp single
        for (int task = 0; task < tasks; ++task) {
#pragma omp task depend(inout : value[0])
            ++*value;
        }
    };
#else
    return {};
#endif
}

}  // namespace tandem::bench
