#pragma once

// Finds the code of a kernel or a host task for the arguments that it is submitted with, or says why there is none.

#include <tandem/devices/kernel_code.hpp>
#include <tandem/runtime/access.hpp>

#include <type_traits>

namespace tandem::detail {

template <class... Types>
struct TypeList {
    static constexpr std::size_t size = sizeof...(Types);
};

/// The kernel parameters that a task's arguments stand for: one for each access, none for an option.
template <class Found, class... Arguments>
struct ParametersOf {
    using Type = Found;
};
template <class... Found, class Parameter, class... Rest>
struct ParametersOf<TypeList<Found...>, Access<Parameter>, Rest...>
    : ParametersOf<TypeList<Found..., Parameter>, Rest...> {};
template <class Found, class Option, class... Rest>
struct ParametersOf<Found, Option, Rest...> : ParametersOf<Found, Rest...> {};

template <class... Arguments>
using ParameterList = typename ParametersOf<TypeList<>, Arguments...>::Type;

template <class... Parameters>
constexpr void check_parameters() {
    static_assert(sizeof...(Parameters) <= max_accesses, "a task can have at most 32 accesses");
    static_assert((reduced_bytes<Parameters> + ... + 0) <= max_reduced_bytes,
                  "the values that a task reduces may take 256 bytes together, each counted as a multiple of 16");
}

template <class Compiler, int Dimensions, class Kernel, class... Parameters>
const KernelCode* checked_kernel_code(TypeList<Parameters...> /*parameters*/) {
    check_parameters<Parameters...>();
    constexpr bool fits = PortableKernel<Kernel, Dimensions, Parameters...> || HasCpuBody<Kernel, Parameters...> ||
                          HasNativeBody<Kernel, Parameters...>;
    static_assert(
        fits,
        "a kernel needs a const operator() that takes Item<D> or Group<D>& for a grid of D dimensions, and "
        "then View<const T> for each reads, View<T> for each writes or updates, Appender<T> for each appends, "
        "Reducer<T, Operation> for each reduces");
    if constexpr (fits) return &kernel_code<Compiler, Dimensions, Kernel, Parameters...>();
    return nullptr;
}

template <class Callable, class... Parameters>
const KernelCode* checked_host_task_code(TypeList<Parameters...> /*parameters*/) {
    check_parameters<Parameters...>();
    constexpr bool fits = std::invocable<Callable&, Parameters&...> || std::invocable<Callable&>;
    static_assert(fits, "a host task takes either nothing, or a View, Appender or Reducer for each of its accesses");
    if constexpr (fits) return &host_task_code<Callable, Parameters...>();
    return nullptr;
}

}  // namespace tandem::detail
