#pragma once

// A histogram sets each element of `counts` to the number of elements of `in` that fall into that bin. Those that fall
// into none are left out. `counts` holds integers, wide enough for the size of `in`, and is apart from it.

#include <tandem/algorithms/detail/elementwise.hpp>
#include <tandem/algorithms/detail/histogram_kernels.hpp>

namespace tandem {

/// Bins of equal width, from `lower` up to and without `upper`. Elements are compared as doubles.
struct EvenBins {
    double lower;
    double upper;
};

/// A function object that gives the number of a `T`'s bin, as an integer.
template <class BinOf, class T>
concept BinFunction =
    FunctionTo<BinOf, Index, T> && std::integral<std::remove_cvref_t<std::invoke_result_t<const BinOf&, const T&>>>;

inline namespace TANDEM_PER_COMPILER {

/// An element falls into bin `bin_of(element)`, if there is one of that number.
template <InputData In, OutputData Counts, BinFunction<ElementOf<In>> BinOf, class... Options>
Event histogram(Queue& queue, const In& in, Counts&& counts, BinOf bin_of,
                const TaskOption<Options>&... options) requires std::integral<ElementOf<Counts>> {
    using namespace detail;
    const Subrange from{in};
    const Subrange to{counts};
    check_apart("histogram", from.place(), to.place());
    if (std::cmp_greater(from.size(), +std::numeric_limits<ElementOf<Counts>>::max()))
        throw UsageError("the counts of a histogram are of too narrow a type for the size of its input");

    using Kernel = CountInBins<ElementOf<In>, ElementOf<Counts>, BinOf>;
    return queue.dispatch(Grid{from.size()}, Kernel{from.first(), to.first(), bin_of}, named("histogram"),
                          reads_each(from), reduces(to.buffer(), to.elements()), options...);
}

/// A NaN falls into no bin. Throws UsageError unless the bounds are finite and in order.
template <InputData In, OutputData Counts, class... Options>
Event histogram(Queue& queue, const In& in, Counts&& counts, EvenBins bins,
                const TaskOption<Options>&... options) requires std::is_arithmetic_v<ElementOf<In>> {
    detail::check_even_bins(bins.lower, bins.upper, counts.size());
    return tandem::histogram(queue, in, counts, detail::EvenBinOf{bins.lower, bins.upper, counts.size()}, options...);
}

}  // namespace TANDEM_PER_COMPILER
}  // namespace tandem
