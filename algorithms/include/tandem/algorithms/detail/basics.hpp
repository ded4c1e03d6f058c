#pragma once

// What all algorithms are written with.

#include <tandem/algorithms/subrange.hpp>
#include <tandem/runtime/queue.hpp>
#include <tandem/runtime/task_options.hpp>

#include <concepts>
#include <type_traits>

// The inline namespace of every template that leads to a dispatch. If a GPU compiler's and the host compiler's had one
// name, the linker would keep either, and could drop the GPU code.
#if TANDEM_GPU_COMPILER
#define TANDEM_PER_COMPILER gpu_compiler
#else
#define TANDEM_PER_COMPILER host_compiler
#endif

namespace tandem {

/// A function object that gives a `Result`, or something that can be cast to one.
template <class Function, class Result, class... Arguments>
concept FunctionTo = std::copy_constructible<Function> &&
    requires(const Function& function, const Arguments&... given) {
    static_cast<Result>(function(given...));
};

/// A function object that combines two `T` into one. It must be associative.
template <class Operation, class T>
concept OperationOn = FunctionTo<Operation, T, T, T>;

namespace detail {

/// An option for a task that is not the last of its algorithm: a signal is decremented only once, at the end.
template <class Function>
auto before_last(const TaskOption<Function>& option) {
    if constexpr (std::same_as<TaskOption<Function>, decltype(decrements(std::declval<Signal&>()))>) {
        return after(std::span<const Event>{});
    } else {
        return option;
    }
}

/// Casts the result, since `std::plus` and its like widen small integers.
template <class Total, class Operation>
struct Combine {
    Operation operation;

    TANDEM_INLINE Total operator()(const Total& one, const Total& other) const {
        return static_cast<Total>(operation(one, other));
    }
};

/// The address of element `index`, which unlike `&view[index]` may be one past the footprint.
template <class T>
TANDEM_INLINE T* address_of(const View<T>& view, Index index) {
    return view.data() + (index - view.window().first);
}

}  // namespace detail
}  // namespace tandem
