#pragma once

// What `Queue::drain` needs: its options, and the kernels that hand each element of a list to the user's.

#include <tandem/runtime/signature.hpp>

namespace tandem {

/// For `Queue::drain`.
struct DrainOptions {
    /// For a kernel that takes a Group: the items that work on each element together, and their scratch memory.
    int workgroup_size = 256;
    Index scratch_bytes = 0;
    /// A promise that no element adds more than this many. Breaking it fails the task. With 0, a device that runs out
    /// of room gets more and repeats the round, for which it first saves all that the kernel updates.
    Index at_most = 0;
};

namespace detail {

template <class Kernel, class T, class... Parameters>
struct ItemForEachElement {
    Kernel kernel;

    TANDEM_INLINE void operator()(Item<1> item, View<const T> list, Appender<T> more, Parameters... parameters) const {
        kernel(list[item], more, parameters...);
    }
};

template <class Kernel, class T, class... Parameters>
struct GroupForEachElement {
    Kernel kernel;

    TANDEM_INLINE void operator()(Group<1>& group, View<const T> list, Appender<T> more,
                                  Parameters... parameters) const {
        const T element = list[group[0]];
        kernel(group, element, more, parameters...);
    }
};

template <class Kernel, class T, class ParameterTypes>
struct Draining;

template <class Kernel, class T, class... Parameters>
struct Draining<Kernel, T, TypeList<Parameters...>> {
    static constexpr bool takes_item = std::invocable<const Kernel&, const T&, Appender<T>&, Parameters&...>;
    static_assert(takes_item || std::invocable<const Kernel&, Group<1>&, const T&, Appender<T>&, Parameters&...>,
                  "a kernel that drains a list takes perhaps Group<1>&, then const T& and Appender<T>, and then a "
                  "parameter for each access");

    using Adapter = std::conditional_t<takes_item, ItemForEachElement<Kernel, T, Parameters...>,
                                       GroupForEachElement<Kernel, T, Parameters...>>;

    template <class Compiler>
    static const KernelCode& code() {
        return *checked_kernel_code<Compiler, 1, Adapter>(TypeList<View<const T>, Appender<T>, Parameters...>{});
    }
};

}  // namespace detail
}  // namespace tandem
