#pragma once

// Finds the code of a kernel or a host task for the arguments that it is submitted with, or says why there is none.

#include <tandem/devices/kernel_code.hpp>
#include <tandem/runtime/access.hpp>
#include <tandem/runtime/library_task.hpp>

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
template <class... Found, class T, class... Rest>
struct ParametersOf<TypeList<Found...>, AccessList<T>, Rest...>
    : ParametersOf<TypeList<Found..., ViewList<T>>, Rest...> {};
template <class Found, class Option, class... Rest>
struct ParametersOf<Found, Option, Rest...> : ParametersOf<Found, Rest...> {};

template <class... Arguments>
using ParameterList = typename ParametersOf<TypeList<>, Arguments...>::Type;

template <class... Parameters>
constexpr void check_parameters() {
    static_assert(sizeof...(Parameters) <= max_parameters,
                  "a task can have at most 32 accesses; an AccessList counts as one");
    static_assert((reduced_bytes<Parameters> + ... + 0) <= max_reduced_bytes,
                  "one element of each buffer that a task reduces into may take 256 bytes together, each counted as a "
                  "multiple of 16");
}

/// The compiler's message names all three.
template <int Parameter, class KernelTakes, class AccessGives>
constexpr bool check_parameter() {
    constexpr bool fits = std::is_convertible_v<AccessGives&, KernelTakes>;
    static_assert(fits,
                  "this parameter does not match its access: it must be View<const T> for reads, View<T> for writes or "
                  "updates, Appender<T> for appends, Reducer<T, Operation> for reduces, ViewList<T> for an AccessList");
    return fits;
}

template <int Parameter, class KernelTakes, class GridGives>
constexpr bool check_place() {
    constexpr bool fits = std::is_convertible_v<GridGives, KernelTakes>;
    static_assert(fits, "a kernel's first parameter must be Item<D> or Group<D>& for a grid of D dimensions");
    return fits;
}

template <int KernelTakes, int AccessesGive>
constexpr bool check_count() {
    static_assert(KernelTakes == AccessesGive,
                  "there must be one parameter for each access, after any item or workgroup");
    return KernelTakes == AccessesGive;
}

/// False if it has reported a parameter, counted from `First`, that does not match.
template <int First, class... Declared, class... Given>
constexpr bool check_each(TypeList<Declared...> /*declared*/, TypeList<Given...> /*given*/) {
    if constexpr (sizeof...(Declared) != sizeof...(Given)) {
        return check_count<sizeof...(Declared), sizeof...(Given)>();
    } else {
        return []<int... Position>(std::integer_sequence<int, Position...>) {
            return (check_parameter<First + Position, Declared, Given>() && ...);
        }
        (std::make_integer_sequence<int, sizeof...(Given)>{});
    }
}

template <class Owner, class Result, class... Declared>
TypeList<Declared...> declared_by(Result (Owner::*)(Declared...) const);
template <class Owner, class Result, class... Declared>
TypeList<Declared...> declared_by(Result (Owner::*)(Declared...));

template <class Body>
concept HasOneCallOperator = requires {
    declared_by(&Body::operator());
};
template <class Body>
concept HasOneCpuBody = requires {
    declared_by(&Body::cpu);
};

template <int Dimensions, class Place, class... Declared, class Given>
constexpr bool check_kernel(TypeList<Place, Declared...> /*declared*/, Given given) {
    if constexpr (std::is_convertible_v<Group<Dimensions>&, Place> || std::is_convertible_v<Item<Dimensions>, Place>) {
        return check_each<2>(TypeList<Declared...>{}, given);
    } else {
        return check_place<1, Place, Item<Dimensions>>();
    }
}
template <int Dimensions, class Given>
constexpr bool check_kernel(TypeList<> /*declared*/, Given /*given*/) {
    return true;
}

/// What the user wrote, within the wrappers of TANDEM_LAMBDA.
template <class Kernel>
struct Written : std::type_identity<Kernel> {};
template <class Lambda>
struct Written<KernelLambda<Lambda>> : Written<Lambda> {};
template <class OnHost, class OnDevice>
struct Written<TwinLambda<OnHost, OnDevice>> : Written<OnHost> {};

/// These two are false if they have said more of a body that does not fit than the general message can.
template <int Dimensions, class Kernel, class Given>
constexpr bool has_no_plain_fault() {
    if constexpr (HasOneCallOperator<Kernel>)
        return check_kernel<Dimensions>(decltype(declared_by(&Kernel::operator())){}, Given{});
    return true;
}
template <class Task, class Given>
constexpr bool has_no_plain_fault() {
    if constexpr (HasOneCpuBody<Task>) {
        return check_each<1>(decltype(declared_by(&Task::cpu)){}, Given{});
    } else if constexpr (HasOneCallOperator<Task>) {
        return check_each<1>(decltype(declared_by(&Task::operator())){}, Given{});
    }
    return true;
}

template <class Compiler, int Dimensions, class Kernel, class... Parameters>
const KernelCode* checked_kernel_code(TypeList<Parameters...> /*parameters*/) {
    check_parameters<Parameters...>();
    if constexpr (PortableKernel<Kernel, Dimensions, Parameters...> || HasCpuBody<Kernel, Parameters...> ||
                  HasNativeBody<Kernel, Parameters...>) {
        return &kernel_code<Compiler, Dimensions, Kernel, Parameters...>();
    } else {
        static_assert(!has_no_plain_fault<Dimensions, typename Written<Kernel>::type, TypeList<Parameters...>>(),
                      "a kernel needs a const operator() that takes Item<D> or Group<D>& for a grid of D dimensions, "
                      "and then a View, Appender, Reducer or ViewList for each access");
        return nullptr;
    }
}

template <class Kernel>
concept StatesGrain = requires(const Kernel& kernel) {
    static_cast<Index>(kernel.grain);
};

template <int Dimensions, class Kernel>
Geometry geometry_of(const Grid<Dimensions>& grid, [[maybe_unused]] const Kernel& kernel) {
    Geometry geometry = grid.geometry();
    if constexpr (StatesGrain<Kernel>) geometry.slicing.grain = static_cast<Index>(kernel.grain);
    return geometry;
}

template <class Task>
concept NamesCpuBody = requires {
    &Task::cpu;
};
template <class Task>
concept NamesNativeBody = requires {
    &Task::native;
};

/// The code of what is given to `submit`: a library task, or else a host task.
template <class Task, class Parameters>
struct Submitted;

template <class Task, class... Parameters>
struct Submitted<Task, TypeList<Parameters...>> {
    static constexpr bool is_library_task = CallsOnCpu<Task, Parameters...> || CallsNatively<Task, Parameters...>;
    static constexpr PacketType type = is_library_task ? PacketType::kernel_dispatch : PacketType::host_task;

    static const KernelCode* code() {
        check_parameters<Parameters...>();
        if constexpr (is_library_task) {
            // A body that was passed over in silence would cost the task a device.
            if constexpr (NamesCpuBody<Task> && !CallsOnCpu<Task, Parameters...>) {
                static_assert(!has_no_plain_fault<Task, TypeList<Parameters...>>(),
                              "a library task's cpu body must be const, and take a parameter for each access");
            }
            static_assert(!NamesNativeBody<Task> || CallsNatively<Task, Parameters...>,
                          "a library task's native body must be const, and take const NativeStream& and then a "
                          "parameter for each access");
            return &library_code<Task, Parameters...>();
        } else if constexpr (std::invocable<Task&, Parameters&...> || std::invocable<Task&>) {
            return &host_task_code<Task, Parameters...>();
        } else {
            static_assert(!has_no_plain_fault<Task, TypeList<Parameters...>>(),
                          "a host task takes either nothing, or a View, Appender, Reducer or ViewList for each access");
            return nullptr;
        }
    }
};

}  // namespace tandem::detail
