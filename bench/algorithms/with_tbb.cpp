#include "problem.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_scan.h>
#include <oneapi/tbb/parallel_sort.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

// The same instruction sets as Tandem's kernels get.
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

namespace tandem::bench {
namespace {

using Part = tbb::blocked_range<Index>;
constexpr Index grain = 4096;

VECTORISED void step(const Value* in, Value* out, Part part) {
#pragma GCC ivdep
    for (Index i = part.begin(); i < part.end(); ++i) out[i] = Step{}(in[i]);
}

template <class Result, class Function>
VECTORISED Result add_up(const Value* in, Part part, Result total) {
    for (Index i = part.begin(); i < part.end(); ++i) total += Function{}(in[i]);
    return total;
}

template <class Function>
Total reduce(const Value* in, Part all) {
    return tbb::parallel_reduce(
        all, Total{0}, [=](Part part, Total total) { return add_up<Total, Function>(in, part, total); }, std::plus{});
}

/// `finish(part, total before it)` writes a part's output, and returns the total after it.
template <class Result, class Function, class Finish>
Result scan(const Value* in, Part all, Finish finish) {
    const auto body = [=](Part part, Result total, bool is_final) {
        return is_final ? finish(part, total) : add_up<Result, Function>(in, part, total);
    };
    return tbb::parallel_scan(all, Result{0}, body, std::plus{});
}

Value scan_part(const Value* in, Value* out, Part part, Value total, bool is_inclusive) {
    if (is_inclusive) {
        for (Index i = part.begin(); i < part.end(); ++i) out[i] = total += in[i];
    } else {
        for (Index i = part.begin(); i < part.end(); ++i) out[i] = std::exchange(total, total + in[i]);
    }
    return total;
}

/// Goes through a small buffer, which spares it a branch that would be mispredicted half of the time.
Index copy_part(const Value* in, Value* out, Part part, Index count) {
    constexpr Index block = 1024;
    for (Index first = part.begin(); first < part.end(); first += block) {
        Value kept[block];
        Index size = 0;
        for (Index i = first; i < std::min(first + block, part.end()); ++i) {
            kept[size] = in[i];
            size += IsOdd{}(in[i]);
        }
        count = std::copy_n(kept, size, out + count) - out;
    }
    return count;
}

struct Histogram {
    explicit Histogram(const Value* values) : in(values) {}
    Histogram(const Histogram& other, tbb::split /*tag*/) : in(other.in) {}

    void operator()(Part part) {
        const Value* values = in;
        for (Index i = part.begin(); i < part.end(); ++i) ++counts[TopByte{}(values[i])];
    }
    void join(const Histogram& other) { std::ranges::transform(counts, other.counts, counts.begin(), std::plus{}); }

    const Value* in;
    std::array<Value, bins> counts{};
};

}  // namespace

Total run_with_tbb(Algorithm algorithm, const Arrays& arrays) {
    Value* const in = arrays.in;
    Value* const out = algorithm == Algorithm::for_each ? arrays.in : arrays.out;
    const Part all{0, arrays.size, grain};
    switch (algorithm) {
        case Algorithm::for_each:
        case Algorithm::transform: tbb::parallel_for(all, [=](Part part) { step(in, out, part); }); break;
        case Algorithm::reduce: return reduce<std::identity>(in, all);
        case Algorithm::transform_reduce: return reduce<Square>(in, all);
        case Algorithm::inclusive_scan:
        case Algorithm::exclusive_scan:
            scan<Value, std::identity>(in, all, [=](Part part, Value total) {
                return scan_part(in, out, part, total, algorithm == Algorithm::inclusive_scan);
            });
            break;
        case Algorithm::copy_if:
            return scan<Index, IsOdd>(in, all, [=](Part part, Index count) { return copy_part(in, out, part, count); });
        case Algorithm::histogram: {
            Histogram histogram{in};
            tbb::parallel_reduce(all, histogram);
            std::ranges::copy(histogram.counts, out);
            break;
        }
        case Algorithm::sort: tbb::parallel_sort(in, in + arrays.size); break;
    }
    return 0;
}

}  // namespace tandem::bench
