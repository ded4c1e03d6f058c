#pragma once

// Builds the KernelCode of a kernel type or a host task.

#include <tandem/devices/cpu/loops.hpp>
#include <tandem/devices/gpu/entry.hpp>
#include <tandem/devices/kernel_lambda.hpp>
#include <tandem/devices/launch.hpp>

#include <algorithm>
#include <concepts>
#include <string_view>
#include <type_traits>

namespace tandem::detail {

/// Makes what a GPU compiler instantiates differ in name from what the host compiler does. With one name the linker
/// would keep either, and could drop the GPU code.
using ThisCompiler = std::bool_constant<TANDEM_GPU_COMPILER>;

template <class T>
constexpr std::string_view type_name() {
    // "... [with T = Name; ...]" from g++, "... [T = Name]" from clang.
    const std::string_view signature = __PRETTY_FUNCTION__;
    const std::size_t first = signature.find("T = ") + 4;
    const std::size_t semicolon = signature.find(';', first);
    return signature.substr(first, (semicolon != std::string_view::npos ? semicolon : signature.size() - 1) - first);
}

template <class... Parameters>
inline constexpr bool takes_views = ((is_view<Parameters> || is_view_list<Parameters>) || ...);

template <class Kernel>
concept StatesGpuCode = requires {
    Kernel::has_gpu_code;
};

/// Whether the GPU compiler can build `Kernel`. It cannot build a lambda that lacks TANDEM_KERNEL, nor a template
/// instantiated with one, and a kernel that owns memory cannot be copied to a GPU.
template <class Kernel>
constexpr bool can_have_gpu_code() {
    if constexpr (StatesGpuCode<Kernel>) return Kernel::has_gpu_code;
    if constexpr (has_twins<Kernel>) return true;
#if defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__)
    if (__nv_is_extended_host_device_lambda_closure_type(Kernel)) return true;
#endif
    constexpr std::string_view name = type_name<Kernel>();
    constexpr auto mentions = [](std::string_view text, std::string_view word) { return text.find(word) != text.npos; };
    return std::is_trivially_copyable_v<Kernel> && !mentions(name, "lambda [") && !mentions(name, "<lambda(") &&
           !mentions(name, "(lambda at");
}

template <class Kernel>
concept StatesFirstCheck = requires {
    Kernel::skips_first_check;
};

template <class Kernel>
constexpr bool skips_first_check() {
    if constexpr (StatesFirstCheck<Kernel>) return Kernel::skips_first_check;
    return false;
}

template <class Kernel, int Dimensions, class... Parameters>
concept ItemKernel = std::invocable<const Kernel&, Item<Dimensions>, Parameters&...>;

template <class Kernel, int Dimensions, class... Parameters>
concept GroupKernel = std::invocable < const Kernel&,
        Group<Dimensions>
&, Parameters&... > ;

template <class Kernel, class... Parameters>
concept HasCpuBody = requires(const Kernel& kernel, const Chunk& chunk, Parameters&... parameters) {
    kernel.cpu(chunk, parameters...);
};

template <class Kernel, class... Parameters>
concept HasNativeBody = requires(const Kernel& kernel, const NativeStream& stream, const Chunk& chunk,
                                 Parameters&... parameters) {
    kernel.native(stream, chunk, parameters...);
};

template <class Kernel, int Dimensions, class... Parameters>
concept PortableKernel =
    ItemKernel<Kernel, Dimensions, Parameters...> || GroupKernel<Kernel, Dimensions, Parameters...>;

template <class Parameter>
Parameter native_parameter(const Launch& launch, Range positions) {
    const Binding* const binding = launch.bindings + positions.first;
    if constexpr (is_reducer<Parameter>) {
        using T = typename Parameter::Value;
        T* const totals = static_cast<T*>(binding->data);
        return {
            binding->reduction->rule<T, typename Parameter::Operator>().operation, totals, {totals, binding->window}};
    } else if constexpr (is_view_list<Parameter>) {
        return {binding, positions.size()};
    } else {
        return Parameter{*binding};
    }
}

/// Calls `function` with the parameters of a native body.
template <class... Parameters, class Function>
void with_native_parameters(const Launch& launch, Function function) {
    [&]<int... Position>(std::integer_sequence<int, Position...>) {
        function(native_parameter<Parameters>(
            launch, bindings_of<(is_view_list<Parameters> || ...)>(Position, launch.all_bindings()))...);
    }
    (std::make_integer_sequence<int, sizeof...(Parameters)>{});
}

template <class Kernel, class... Parameters>
void run_native(const Launch& launch, const NativeStream& stream) {
    with_native_parameters<Parameters...>(launch, [&](Parameters... parameters) {
        static_cast<const Kernel*>(launch.kernel)->native(stream, launch.chunk(), parameters...);
    });
}

#if TANDEM_GPU_COMPILER
template <Body Kind, bool IsChecked, int Dimensions, class Kernel, class... Parameters>
constexpr void set_gpu_code(KernelCode& code, Kernel* /*type*/, Parameters*... /*types*/) {
    using Entry = gpu::Entry<Kind, Dimensions, Kernel, Parameters...>;
    code.prepare_gpu = &Entry::prepare;
    code.call_gpu = &Entry::call;
    if constexpr (Kind == Body::item && Dimensions > 1 && !(is_reducer<Parameters> || ...))
        code.prepare_gpu_lines = &Entry::prepare_lines;
    using Checked = gpu::Entry<Kind, Dimensions, Kernel, gpu::CheckedIfView<Parameters>...>;
    if constexpr (IsChecked && Checked::fits) {
        code.prepare_checked_gpu = &Checked::prepare;
        code.call_checked_gpu = &Checked::call;
    }
}
#endif

template <class Compiler, int Dimensions, class Kernel, class... Parameters>
constexpr KernelCode make_kernel_code() {
    using Loops = HostLoops<Dimensions, Kernel, Parameters...>;
    constexpr Body portable = ItemKernel<Kernel, Dimensions, Parameters...>    ? Body::item
                              : GroupKernel<Kernel, Dimensions, Parameters...> ? Body::group
                                                                               : Body::slices;
    constexpr Body on_cpu = HasCpuBody<Kernel, Parameters...> ? Body::slices : portable;

    KernelCode code{type_name<Kernel>(), portable, on_cpu};
    code.kernel_bytes = sizeof(Kernel);
    code.reduces = (is_reducer<Parameters> || ...);
    code.takes_lists = (is_view_list<Parameters> || ...);
    constexpr bool has_views = takes_views<Parameters...>;
    constexpr bool wants_first_check = has_views && !skips_first_check<Kernel>();
    code.wants_first_check = wants_first_check;
    code.has_comparable_bytes = std::is_trivially_copyable_v<Kernel> && !std::is_empty_v<Kernel>;
    if constexpr (portable != Body::slices || HasCpuBody<Kernel, Parameters...>) {
        constexpr Checking checking = has_views ? Checking::by_call : Checking::none;
        code.portable = &Loops::template portable<portable>;
        std::ranges::fill(code.cpu, &Loops::template baseline<on_cpu>);
        std::ranges::fill(code.checked_cpu, &Loops::template baseline<on_cpu, checking>);
#if defined(__x86_64__) && !defined(TANDEM_BASELINE_ONLY)  // That spares the sanitizers three copies of each kernel.
        code.cpu[1] = &Loops::template avx2<on_cpu>;
        code.cpu[2] = &Loops::template avx512<on_cpu>;
        if constexpr (wants_first_check)  // With the same fused arithmetic.
            code.checked_cpu[1] = code.checked_cpu[2] = &Loops::template avx2<on_cpu, checking>;
#endif
    }
    if constexpr (HasNativeBody<Kernel, Parameters...>) {
        code.native = &run_native<Kernel, Parameters...>;
    } else if constexpr (portable != Body::slices && can_have_gpu_code<Kernel>()) {
#if TANDEM_GPU_COMPILER
        set_gpu_code<portable, wants_first_check, Dimensions>(code, on_gpu(static_cast<Kernel*>(nullptr)),
                                                              on_gpu(static_cast<Parameters*>(nullptr))...);
#endif
    }
    return code;
}

template <class Compiler, int Dimensions, class Kernel, class... Parameters>
const KernelCode& kernel_code() {
    static constexpr KernelCode code = make_kernel_code<Compiler, Dimensions, Kernel, Parameters...>();
    return code;
}

/// A host task is a kernel of one item that only the CPU can run. It is given its views if it takes them.
template <bool MayCheck, class Callable, class... Parameters>
void run_host_task(const Launch& launch, Range units, const HostThread& thread) {
    Callable& callable = *static_cast<Callable*>(launch.kernel);
    const Checking checking = MayCheck ? thread.checking : Checking::none;
    with_parameters<Parameters...>(thread, checking, units, [&]([[maybe_unused]] Held<Parameters>&... held) {
        if constexpr (std::invocable<Callable&, Parameters&...>) {
            callable(in_lane(held, 0)...);
        } else {
            callable();
        }
    });
}

template <class Callable, class... Parameters>
const KernelCode& host_task_code() {
    constexpr HostEntry entry = &run_host_task<false, Callable, Parameters...>;
    constexpr bool has_views = std::invocable<Callable&, Parameters&...> && takes_views<Parameters...>;
    constexpr HostEntry checked = &run_host_task<has_views, Callable, Parameters...>;
    static constexpr KernelCode code{.name = "a host task",
                                     .cpu = {entry, entry, entry},
                                     .checked_cpu = {checked, checked, checked},
                                     .wants_first_check = has_views};
    return code;
}

}  // namespace tandem::detail

namespace tandem {

/// Whether a GPU can call such a function object. A kernel that wraps its caller's passes this on, as
/// `static constexpr bool has_gpu_code`; otherwise wrapping a TANDEM_KERNEL lambda would lose its GPU code.
template <class Function>
inline constexpr bool gpu_can_call = std::is_class_v<Function>&& detail::can_have_gpu_code<Function>();

/// A TANDEM_KERNEL lambda that has GPU code with every compiler. AMD's cannot tell such a lambda from a plain one,
/// whose captured references would be of no use on a GPU, so without this it stays on the CPU there.
template <class Lambda>
struct KernelLambda {
#if defined(__HIP__)
    static constexpr bool has_gpu_code = std::is_trivially_copyable_v<Lambda>;
#else
    static constexpr bool has_gpu_code = gpu_can_call<Lambda>;
#endif
    Lambda lambda;

    template <class... Arguments>
    TANDEM_INLINE std::invoke_result_t<const Lambda&, Arguments...> operator()(Arguments&&... arguments) const {
        return lambda(static_cast<Arguments&&>(arguments)...);
    }
};

template <class Lambda>
KernelLambda(Lambda) -> KernelLambda<Lambda>;

}  // namespace tandem
