#pragma once

// Reductions set the one element of `total`, which later work can read with no wait on the host. They compute in its
// type, so integers can be summed into a wider one.
//
// `rest` is `[operation, [identity,]] options...`, with the meaning that they have in `reduces`: the operation is `Sum`
// unless given, must be associative and commutative, and needs an identity unless it knows its own. An empty input
// gives the identity. The option `reproducible()` makes floating-point results the same in every run.

#include <tandem/algorithms/detail/elementwise.hpp>

#include <functional>

namespace tandem::detail {
inline namespace TANDEM_PER_COMPILER {

template <class Total, class Operation, class Function, class... Inputs>
struct TransformReduce {
    static constexpr bool skips_first_check = true;
    static constexpr bool has_gpu_code = gpu_can_call<Function> && gpu_can_call<Operation>;
    Index firsts[sizeof...(Inputs)];
    Function function;

    TANDEM_INLINE void operator()(Item<1> item, View<const Inputs>... in,
                                  Reducer<Total, Combine<Total, Operation>> total) const {
        total.add(static_cast<Total>(call_at(item[0], function, firsts, in...)));
    }
};

template <class Operation, class Total>
concept KnowsIdentity = requires {
    Operation::template identity<Total>();
};

/// Calls `submit(operation, identity, options...)`, filling in what the caller left out.
template <class Total, class Submit, OperationOn<Total> Operation, class... Options>
Event with_rule(Submit submit, Operation operation, const std::type_identity_t<Total>& identity,
                const TaskOption<Options>&... options) {
    return submit(operation, identity, options...);
}

template <class Total, class Submit, OperationOn<Total> Operation, class... Options>
Event with_rule(Submit submit, Operation operation, const TaskOption<Options>&... options) {
    static_assert(KnowsIdentity<Operation, Total>, "give the identity of this operation, as the next argument");
    return submit(operation, Operation::template identity<Total>(), options...);
}

template <class Total, class Submit, class... Options>
Event with_rule(Submit submit, const TaskOption<Options>&... options) {
    return submit(Sum{}, Sum::identity<Total>(), options...);
}

/// What `with_rule` submits to.
template <class Total, class Function, class... Inputs>
auto reduction(Queue& queue, const char* name, Buffer<Total>& total, const Function& function, Inputs... in) {
    return [&queue, name, &total, &function, in...]<class Operation>(Operation operation, const Total& identity,
                                                                     const auto&... options) {
        if (total.size() != 1) throw UsageError(std::string{name} + " needs a buffer of one element for its total");
        const Index sizes[] = {in.size()...};
        for (const Index size : sizes) check_same_size(name, "a second input", size, sizes[0]);
        using Kernel = TransformReduce<Total, Operation, Function, ElementOf<Inputs>...>;
        return queue.dispatch(Grid{sizes[0]}, Kernel{{in.first()...}, function}, named(name), reads_each(in)...,
                              reduces(total, Combine<Total, Operation>{operation}, identity), options...);
    };
}

}  // namespace TANDEM_PER_COMPILER
}  // namespace tandem::detail

namespace tandem {
inline namespace TANDEM_PER_COMPILER {

/// Combines all elements of `in`.
template <InputData In, class Total, class... Rest>
Event reduce(Queue& queue, const In& in, Buffer<Total>& total,
             const Rest&... rest) requires FunctionTo<std::identity, Total, ElementOf<In>> {
    return detail::with_rule<Total>(detail::reduction(queue, "reduce", total, std::identity{}, Subrange{in}), rest...);
}

/// Combines all `function(in[i])`.
template <InputData In, class Total, FunctionTo<Total, ElementOf<In>> Function, class... Rest>
Event transform_reduce(Queue& queue, const In& in, Buffer<Total>& total, Function function, const Rest&... rest) {
    return detail::with_rule<Total>(detail::reduction(queue, "transform_reduce", total, function, Subrange{in}),
                                    rest...);
}

/// Combines all `function(left[i], right[i])`, of two inputs of the same size.
template <InputData Left, InputData Right, class Total, FunctionTo<Total, ElementOf<Left>, ElementOf<Right>> Function,
          class... Rest>
Event transform_reduce(Queue& queue, const Left& left, const Right& right, Buffer<Total>& total, Function function,
                       const Rest&... rest) {
    return detail::with_rule<Total>(
        detail::reduction(queue, "transform_reduce", total, function, Subrange{left}, Subrange{right}), rest...);
}

}  // namespace TANDEM_PER_COMPILER
}  // namespace tandem
