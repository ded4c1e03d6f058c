// The examples of docs/reference/algorithms.md.

#include <tandem/algorithms.hpp>

#include <functional>

namespace algorithm_examples {

using namespace tandem;

// Shows: for_each
struct ClampAtZero {
    TANDEM_KERNEL void operator()(float& value) const { value = value < 0 ? 0 : value; }
};

Event rectify(Queue& queue, Buffer<float>& x) {
    return for_each(queue, x, ClampAtZero{});
}

// Shows: transform, FunctionTo
struct Product {
    TANDEM_KERNEL float operator()(float one, float other) const { return one * other; }
};
static_assert(FunctionTo<Product, float, float, float>);

Event multiply(Queue& queue, const Buffer<float>& x, const Buffer<float>& y, Buffer<float>& out) {
    return transform(queue, x, y, out, Product{});
}

// Shows: reduce, InputData, ElementOf
template <InputData In>
ElementOf<In> largest(Queue& queue, const In& in) {
    Buffer<ElementOf<In>> total{queue, 1};
    reduce(queue, in, total, Maximum{});
    return total.read()[0];
}

// Shows: transform_reduce
double dot(Queue& queue, const Buffer<float>& x, const Buffer<float>& y) {
    Buffer<double> total{queue, 1};
    transform_reduce(queue, x, y, total, Product{}, reproducible());
    return total.read()[0];
}

// Shows: inclusive_scan, OperationOn
static_assert(OperationOn<Maximum, float>);

Event highest_so_far(Queue& queue, Buffer<float>& prices) {
    return inclusive_scan(queue, prices, prices, Maximum{});  // 3 1 4 2 becomes 3 3 4 4
}

// Shows: exclusive_scan, Scannable
static_assert(Scannable<Buffer<int>, Buffer<Index>>);

Event find_starts(Queue& queue, const Buffer<int>& lengths, Buffer<Index>& starts) {
    return exclusive_scan(queue, lengths, starts, 0);  // 3 1 4 gives 0 3 4
}

// Shows: copy_if
struct IsPositive {
    TANDEM_KERNEL bool operator()(float value) const { return value > 0; }
};

Index keep_positive(Queue& queue, const Buffer<float>& in, Buffer<float>& out) {
    Buffer<Index> count{queue, 1};
    copy_if(queue, in, out, count, IsPositive{});
    return count.read()[0];
}

// Shows: histogram, EvenBins
Buffer<int> count_by_decade(Queue& queue, const Buffer<float>& ages) {
    Buffer<int> counts{queue, 10};
    histogram(queue, ages, counts, EvenBins{0, 100});
    return counts;
}

// Shows: BinFunction
struct LastDigit {
    TANDEM_KERNEL unsigned operator()(unsigned number) const { return number % 10; }
};
static_assert(BinFunction<LastDigit, unsigned>);

// Shows: sort, Subrange, OutputData
Event sort_front(Queue& queue, Buffer<float>& x, Index count) {
    const Subrange front{x, {0, count}};
    static_assert(OutputData<decltype(front)>);
    return sort(queue, front, std::greater<>{});
}

// Not shown: a template is checked only where it is used.
template float largest(Queue&, const Buffer<float>&);

}  // namespace algorithm_examples
