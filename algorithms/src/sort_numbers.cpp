#include <tandem/algorithms/detail/sort_numbers.hpp>

#include <boost/sort/pdqsort/pdqsort.hpp>

namespace tandem::detail {

template <class T>
void sort_numbers(std::span<T> numbers) {
    boost::sort::pdqsort_branchless(numbers.begin(), numbers.end());
}

template void sort_numbers(std::span<std::int32_t>);
template void sort_numbers(std::span<std::uint32_t>);
template void sort_numbers(std::span<std::int64_t>);
template void sort_numbers(std::span<std::uint64_t>);
template void sort_numbers(std::span<float>);
template void sort_numbers(std::span<double>);

}  // namespace tandem::detail
