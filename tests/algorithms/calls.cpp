#include "calls.hpp"

#include <tandem/algorithms.hpp>

namespace tandem::test {

struct Half {
    TANDEM_KERNEL double operator()(int value) const { return value / 2.0; }
};

struct Square {
    TANDEM_KERNEL Index operator()(Index value) const { return value * value; }
};

struct Below {
    int limit;
    TANDEM_KERNEL bool operator()(int value) const { return value < limit; }
};

Event add_to_each(Queue& queue, Subrange<int> data, int amount) {
    return for_each(queue, data, KernelLambda{[amount] TANDEM_KERNEL(int& value) { value += amount; }});
}

Event halves(Queue& queue, Subrange<int> in, Subrange<double> out) {
    return transform(queue, in, out, Half{});
}

Event differences(Queue& queue, Subrange<int> left, Subrange<int> right, Subrange<int> out) {
    return transform(queue, left, right, out, std::minus{});
}

Event sum(Queue& queue, Subrange<int> in, Buffer<Index>& total) {
    return reduce(queue, in, total);
}

Event exclusive_or_of_squares(Queue& queue, Subrange<int> in, Buffer<Index>& total) {
    return transform_reduce(queue, in, total, Square{}, std::bit_xor{}, 0);
}

Event dot_product(Queue& queue, Subrange<int> left, Subrange<int> right, Buffer<Index>& total) {
    return transform_reduce(queue, left, right, total, std::multiplies<Index>{});
}

Event count_zeros(Queue& queue, Subrange<std::uint8_t> in, Buffer<Index>& total) {
    return transform_reduce(queue, in, total, std::logical_not{});
}

Event reproducible_sum(Queue& queue, Subrange<float> in, Buffer<float>& total) {
    return reduce(queue, in, total, reproducible());
}

Event running_sums(Queue& queue, Subrange<int> in, Subrange<Index> out) {
    return inclusive_scan(queue, in, out);
}

Event sums_before(Queue& queue, Subrange<int> in, Subrange<Index> out, Index initial) {
    return exclusive_scan(queue, in, out, initial);
}

Event running_products(Queue& queue, Subrange<Matrix> in, Subrange<Matrix> out) {
    return inclusive_scan(queue, in, out, std::multiplies{});
}

Event products_before(Queue& queue, Subrange<Matrix> in, Subrange<Matrix> out, const Matrix& initial) {
    return exclusive_scan(queue, in, out, initial, std::multiplies{});
}

Event reproducible_running_sums(Queue& queue, Subrange<float> in, Subrange<float> out) {
    return inclusive_scan(queue, in, out, reproducible());
}

Event copy_below(Queue& queue, Subrange<int> in, Subrange<int> out, Buffer<Index>& count, int limit) {
    return copy_if(queue, in, out, count, Below{limit});
}

Event count_values(Queue& queue, Subrange<int> in, Subrange<Index> counts) {
    return histogram(queue, in, counts, std::identity{});
}

Event count_evenly(Queue& queue, Subrange<float> in, Subrange<Index> counts, double lower, double upper) {
    return histogram(queue, in, counts, EvenBins{lower, upper});
}

Event sort_rising(Queue& queue, Subrange<int> data) {
    return sort(queue, data);
}

Event sort_by_falling_key(Queue& queue, Subrange<Record> data) {
    return sort(queue, data,
                KernelLambda{[] TANDEM_KERNEL(const Record& one, const Record& other) { return one.key > other.key; }});
}

Event fetch_last(Queue& queue, const Buffer<Index>& data, Buffer<Index>& last) {
    return transform(queue, Subrange{data, {data.size() - 1, data.size()}}, last, std::identity{});
}

Event negate_by_plain_lambda(Queue& queue, Subrange<int> data) {
    return for_each(queue, data, [](int& value) { value = -value; });
}

Event negate_by_function_pointer(Queue& queue, Subrange<int> data) {
    void (*const negate)(int&) = [](int& value) { value = -value; };
    return for_each(queue, data, negate);
}

}  // namespace tandem::test
