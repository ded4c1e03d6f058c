#pragma once

// Scans compute in the type of `out`. That has the size of `in`, and is either the same data or apart from it. The
// operation is `Sum` unless given. It must be associative, but need not be commutative nor have an identity. The option
// `reproducible()` makes floating-point results the same in every run.

#include <tandem/algorithms/detail/scan_kernels.hpp>

namespace tandem {

/// The elements of `In` convert to those of `Out`, and both have a default constructor.
template <class In, class Out>
concept Scannable = InputData<In> && OutputData<Out> && FunctionTo<std::identity, ElementOf<Out>, ElementOf<In>> &&
    std::default_initializable<ElementOf<In>> && std::default_initializable<ElementOf<Out>>;

inline namespace TANDEM_PER_COMPILER {

/// Sets `out[i]` to `in[0]` up to and with `in[i]`, combined.
template <InputData In, OutputData Out, OperationOn<ElementOf<Out>> Operation, class... Options>
Event inclusive_scan(Queue& queue, const In& in, Out&& out, Operation operation,
                     const TaskOption<Options>&... options) requires Scannable<In, Out> {
    return detail::scan(queue, Subrange{in}, Subrange{out}, true, ElementOf<Out>{}, operation, options...);
}

template <InputData In, OutputData Out, class... Options>
Event inclusive_scan(Queue& queue, const In& in, Out&& out,
                     const TaskOption<Options>&... options) requires Scannable<In, Out> {
    return tandem::inclusive_scan(queue, in, out, Sum{}, options...);
}

/// Sets `out[i]` to `initial` and all of `in` before `in[i]`, combined.
template <InputData In, OutputData Out, OperationOn<ElementOf<Out>> Operation, class... Options>
Event exclusive_scan(Queue& queue, const In& in, Out&& out, const ElementOf<Out>& initial, Operation operation,
                     const TaskOption<Options>&... options) requires Scannable<In, Out> {
    return detail::scan(queue, Subrange{in}, Subrange{out}, false, initial, operation, options...);
}

template <InputData In, OutputData Out, class... Options>
Event exclusive_scan(Queue& queue, const In& in, Out&& out, const ElementOf<Out>& initial,
                     const TaskOption<Options>&... options) requires Scannable<In, Out> {
    return tandem::exclusive_scan(queue, in, out, initial, Sum{}, options...);
}

}  // namespace TANDEM_PER_COMPILER
}  // namespace tandem
