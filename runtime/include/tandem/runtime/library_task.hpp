#pragma once

// A library task is one call with no grid, which the scheduler places like a kernel that cannot be cut.

#include <tandem/devices/kernel_code.hpp>

namespace tandem {

/// A library task that is written in place. `Queue::submit` takes any object that has one or both of these members:
/// `cpu(parameters...)`, which works on the calling thread, and `native(const NativeStream&, parameters...)`, which
/// puts the work into a GPU's stream. Emulated devices run the first.
template <class Cpu, class Native>
struct LibraryTask {
    Cpu cpu;
    Native native;
};

template <class Cpu, class Native>
LibraryTask(Cpu, Native) -> LibraryTask<Cpu, Native>;

namespace detail {

template <class Task, class... Parameters>
concept CallsOnCpu = requires(const Task& task, Parameters&... parameters) {
    task.cpu(parameters...);
};

template <class Task, class... Parameters>
concept CallsNatively = requires(const Task& task, const NativeStream& stream, Parameters&... parameters) {
    task.native(stream, parameters...);
};

template <class Task, class... Parameters>
void call_on_cpu(const Launch& launch, Range units, const HostThread& thread) {
    with_parameters<Parameters...>(thread, thread.checking, units, [&]([[maybe_unused]] Held<Parameters>&... held) {
        [&](Parameters... parameters) {
            static_cast<const Task*>(launch.kernel)->cpu(parameters...);
        }(in_lane(held, 0)...);
    });
}

template <class Task, class... Parameters>
void call_natively(const Launch& launch, const NativeStream& stream) {
    with_native_parameters<Parameters...>(launch, [&](Parameters... parameters) {
        static_cast<const Task*>(launch.kernel)->native(stream, parameters...);
    });
}

template <class Task, class... Parameters>
constexpr KernelCode make_library_code() {
    KernelCode code{type_name<Task>(), Body::slices, Body::slices};
    code.reduces = (is_reducer<Parameters> || ...);
    code.takes_lists = (is_view_list<Parameters> || ...);
    if constexpr (CallsOnCpu<Task, Parameters...>) {
        code.wants_first_check = takes_views<Parameters...> && !skips_first_check<Task>();
        code.portable = &call_on_cpu<Task, Parameters...>;
        for (int set = 0; set < 3; ++set) code.cpu[set] = code.checked_cpu[set] = code.portable;
    }
    if constexpr (CallsNatively<Task, Parameters...>) code.native = &call_natively<Task, Parameters...>;
    return code;
}

template <class Task, class... Parameters>
const KernelCode& library_code() {
    static constexpr KernelCode code = make_library_code<Task, Parameters...>();
    return code;
}

}  // namespace detail
}  // namespace tandem
