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

PatternRunner make_openmp_runner([[maybe_unused]] int threads) {
#if defined(_OPENMP)
    return [threads](const Pattern& pattern, std::vector<RandomGraph::Cell>& memory) {
        RandomGraph::Cell* const cells = memory.data();
#pragma omp parallel num_threads(threads)
#pragma omp single
        for (int step = 0; step < pattern.steps; ++step) {
            for (int point = 0; point < pattern.width_at(step); ++point) {
                const Pattern::Inputs inputs = pattern.inputs_of(step, point);
                const int output = pattern.cell_of(step, point);
#pragma omp task depend(iterator(input = 0 : inputs.count), in : cells[inputs.cells[input]]) depend(out : cells[output])
                {
                    unsigned sum = 0;
                    for (int input = 0; input < inputs.count; ++input) sum += cells[inputs.cells[input]].value;
                    cells[output].value = pattern.compute(sum);
                }
            }
        }
    };
#else
    return {};
#endif
}

}  // namespace tandem::bench
