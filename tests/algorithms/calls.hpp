#pragma once

// The algorithms, called from a file that the GPU compiler builds.

#include <tandem/algorithms/subrange.hpp>
#include <tandem/devices/kernel.hpp>
#include <tandem/runtime/queue.hpp>

#include <cstdint>

namespace tandem::test {

/// Of 2 x 2, modulo 2^64. Their product is not commutative.
struct Matrix {
    std::uint64_t a, b, c, d;

    TANDEM_KERNEL Matrix operator*(const Matrix& other) const {
        return {a * other.a + b * other.c, a * other.b + b * other.d, c * other.a + d * other.c,
                c * other.b + d * other.d};
    }
    friend bool operator==(const Matrix&, const Matrix&) = default;
};

struct Record {
    int key;
    int payload[2];

    friend auto operator<=>(const Record&, const Record&) = default;
};

/// Each of these is named for what it computes.
Event add_to_each(Queue& queue, Subrange<int> data, int amount);
Event halves(Queue& queue, Subrange<int> in, Subrange<double> out);
Event differences(Queue& queue, Subrange<int> left, Subrange<int> right, Subrange<int> out);

Event sum(Queue& queue, Subrange<int> in, Buffer<Index>& total);
Event exclusive_or_of_squares(Queue& queue, Subrange<int> in, Buffer<Index>& total);
Event dot_product(Queue& queue, Subrange<int> left, Subrange<int> right, Buffer<Index>& total);
Event count_zeros(Queue& queue, Subrange<std::uint8_t> in, Buffer<Index>& total);
Event reproducible_sum(Queue& queue, Subrange<float> in, Buffer<float>& total);

Event running_sums(Queue& queue, Subrange<int> in, Subrange<Index> out);
Event sums_before(Queue& queue, Subrange<int> in, Subrange<Index> out, Index initial);
Event running_products(Queue& queue, Subrange<Matrix> in, Subrange<Matrix> out);
Event products_before(Queue& queue, Subrange<Matrix> in, Subrange<Matrix> out, const Matrix& initial);
Event reproducible_running_sums(Queue& queue, Subrange<float> in, Subrange<float> out);

Event copy_below(Queue& queue, Subrange<int> in, Subrange<int> out, Buffer<Index>& count, int limit);
Event count_values(Queue& queue, Subrange<int> in, Subrange<Index> counts);
Event count_evenly(Queue& queue, Subrange<float> in, Subrange<Index> counts, double lower, double upper);

Event sort_rising(Queue& queue, Subrange<int> data);
Event sort_by_falling_key(Queue& queue, Subrange<Record> data);

/// Reading it on the host would pin all of the buffer's pages.
Event fetch_last(Queue& queue, const Buffer<Index>& data, Buffer<Index>& last);

/// These have no GPU code.
Event negate_by_plain_lambda(Queue& queue, Subrange<int> data);
Event negate_by_function_pointer(Queue& queue, Subrange<int> data);

}  // namespace tandem::test
