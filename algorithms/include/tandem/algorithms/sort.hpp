#pragma once

#include <tandem/algorithms/detail/sort_kernels.hpp>

#include <functional>

namespace tandem {
inline namespace TANDEM_PER_COMPILER {

/// Puts the elements in the order of `compare`, which must be a strict weak order over them: `std::less` is none if
/// there is a NaN. Equal elements may change places. It takes temporary memory of up to twice the size of the data.
template <OutputData Data, FunctionTo<bool, ElementOf<Data>, ElementOf<Data>> Compare, class... Options>
Event sort(Queue& queue, Data&& data, Compare compare,
           const TaskOption<Options>&... options) requires std::default_initializable<ElementOf<Data>> {
    using namespace detail;
    using T = ElementOf<Data>;
    const Subrange all{data};
    const Tiles runs = sort_runs(all.size());
    const Grid grid = sort_grid(runs);
    const SortPass<T, Compare> pass{runs, all.first(), std::make_shared<Joints>(), compare};
    Buffer<T> sorted{queue, all.size()};
    queue.dispatch(grid, SortRuns<T, Compare>{pass}, named("sort"), reads(all.buffer(), runs.of_elements(all.first())),
                   overwrites(sorted, runs.of_elements(0)), before_last(options)...);
    return queue.dispatch(grid, MergeRuns<T, Compare>{pass}, named("sort"), reads(sorted),
                          overwrites(all.buffer(), all.elements()), options...);
}

/// In rising order.
template <OutputData Data, class... Options>
Event sort(Queue& queue, Data&& data, const TaskOption<Options>&... options) {
    return tandem::sort(queue, data, std::less<>{}, options...);
}

}  // namespace TANDEM_PER_COMPILER
}  // namespace tandem
