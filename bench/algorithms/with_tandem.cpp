#include "with_tandem.hpp"

#include <tandem/algorithms.hpp>

namespace tandem::bench {

WithTandem::WithTandem(const Arrays& arrays)
    : in(Buffer<Value>::wrap(runtime, arrays.in, arrays.size)),
      out(Buffer<Value>::wrap(runtime, arrays.out, arrays.size)) {
    runtime.devices();  // Waits for the GPUs.
}

Total WithTandem::run(Algorithm algorithm) {
    const auto fetch = [](const Buffer<Value>& result, Index size) {
        result.read({0, size});
        return Total{0};
    };
    switch (algorithm) {
        case Algorithm::for_each: for_each(queue, in, StepInPlace{}); return fetch(in, in.size());
        case Algorithm::transform: transform(queue, in, out, Step{}); return fetch(out, in.size());
        case Algorithm::reduce: reduce(queue, in, total); return total.read()[0];
        case Algorithm::transform_reduce: transform_reduce(queue, in, total, Square{}); return total.read()[0];
        case Algorithm::inclusive_scan: inclusive_scan(queue, in, out); return fetch(out, in.size());
        case Algorithm::exclusive_scan: exclusive_scan(queue, in, out, 0); return fetch(out, in.size());
        case Algorithm::histogram: histogram(queue, in, Subrange{out, {0, bins}}, TopByte{}); return fetch(out, bins);
        case Algorithm::sort: sort(queue, in); return fetch(in, in.size());
        case Algorithm::copy_if: break;
    }
    copy_if(queue, in, out, count, IsOdd{});
    const Index selected = count.read()[0];
    fetch(out, selected);
    return selected;
}

}  // namespace tandem::bench
