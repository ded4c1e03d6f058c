#pragma once

#include <tandem/algorithms/detail/elementwise.hpp>

namespace tandem::detail {
inline namespace TANDEM_PER_COMPILER {

template <class T, class Function>
struct ForEach {
    static constexpr bool skips_first_check = true;
    static constexpr bool has_gpu_code = gpu_can_call<Function>;
    Index first;
    Function function;

    TANDEM_INLINE void operator()(Item<1> item, View<T> data) const { function(data[first + item[0]]); }
};

template <class Result, class Function, class... Inputs>
struct Transform {
    static constexpr bool skips_first_check = true;
    static constexpr bool has_gpu_code = gpu_can_call<Function>;
    Index out_first;
    Index firsts[sizeof...(Inputs)];
    Function function;

    TANDEM_INLINE void operator()(Item<1> item, View<Result> out, View<const Inputs>... in) const {
        out[out_first + item[0]] = static_cast<Result>(call_at(item[0], function, firsts, in...));
    }
};

}  // namespace TANDEM_PER_COMPILER
}  // namespace tandem::detail

namespace tandem {
inline namespace TANDEM_PER_COMPILER {

/// Calls `function(element)` once for each element, in any order. It may change that element.
template <OutputData Data, std::invocable<ElementOf<Data>&> Function, class... Options>
Event for_each(Queue& queue, Data&& data, Function function, const TaskOption<Options>&... options) {
    const Subrange all{data};
    return queue.dispatch(Grid{all.size()}, detail::ForEach<ElementOf<Data>, Function>{all.first(), function},
                          named("for_each"), updates(all.buffer(), detail::each_from(all.first())), options...);
}

/// Sets `out[i]` to `function(in[i])`. The two have the same size, and are either the same or apart.
template <InputData In, OutputData Out, FunctionTo<ElementOf<Out>, ElementOf<In>> Function, class... Options>
Event transform(Queue& queue, const In& in, Out&& out, Function function, const TaskOption<Options>&... options) {
    const Subrange from{in};
    const Subrange to{out};
    detail::check_paired("transform", from.place(), to.place());
    using Kernel = detail::Transform<ElementOf<Out>, Function, ElementOf<In>>;
    return queue.dispatch(Grid{to.size()}, Kernel{to.first(), {from.first()}, function}, named("transform"),
                          detail::overwrites_each(to), detail::reads_each(from), options...);
}

/// Sets `out[i]` to `function(left[i], right[i])`, on the same terms.
template <InputData Left, InputData Right, OutputData Out,
          FunctionTo<ElementOf<Out>, ElementOf<Left>, ElementOf<Right>> Function, class... Options>
Event transform(Queue& queue, const Left& left, const Right& right, Out&& out, Function function,
                const TaskOption<Options>&... options) {
    const Subrange one{left};
    const Subrange other{right};
    const Subrange to{out};
    detail::check_same_size("transform", "a second input", other.size(), one.size());
    detail::check_paired("transform", one.place(), to.place());
    detail::check_paired("transform", other.place(), to.place());
    using Kernel = detail::Transform<ElementOf<Out>, Function, ElementOf<Left>, ElementOf<Right>>;
    return queue.dispatch(Grid{to.size()}, Kernel{to.first(), {one.first(), other.first()}, function},
                          named("transform"), detail::overwrites_each(to), detail::reads_each(one),
                          detail::reads_each(other), options...);
}

}  // namespace TANDEM_PER_COMPILER
}  // namespace tandem
