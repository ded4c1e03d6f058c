#pragma once

#include <tandem/devices/kernel.hpp>

#include <cstddef>
#include <type_traits>

namespace tandem::detail {

/// A lambda for each side. nvcc calls one that is for both through a pointer on the host, which stops vectorising.
template <class OnHost, class OnDevice>
struct TwinLambda {
    OnDevice on_device;
    OnHost on_host;

    template <class... Arguments>
    TANDEM_INLINE std::invoke_result_t<const OnHost&, Arguments...> operator()(Arguments&&... arguments) const {
#if TANDEM_ON_GPU
        return on_device(static_cast<Arguments&&>(arguments)...);
#else
        return on_host(static_cast<Arguments&&>(arguments)...);
#endif
    }
};

template <class OnHost, class OnDevice>
TwinLambda<OnHost, OnDevice> make_twins(OnHost on_host, OnDevice on_device) {
    return {on_device, on_host};
}

/// The same bytes under a type that does not name the host's lambda, as that of a GPU function's argument must be.
template <class OnDevice, std::size_t HostBytes, std::size_t HostAlignment>
struct DeviceTwin {
    OnDevice on_device;
    alignas(HostAlignment) std::byte unused[HostBytes];

#if TANDEM_GPU_COMPILER
    template <class... Arguments>
    __device__ decltype(auto) operator()(Arguments&&... arguments) const {
        return on_device(static_cast<Arguments&&>(arguments)...);
    }
#endif
};

template <class Kernel>
inline constexpr bool has_twins = false;
template <template <class...> class Wrapper, class... Wrapped>
inline constexpr bool has_twins<Wrapper<Wrapped...>> = (has_twins<Wrapped> || ...);
template <class OnHost, class OnDevice>
inline constexpr bool has_twins<TwinLambda<OnHost, OnDevice>> = true;

/// A null pointer to a kernel, or a parameter, as a GPU function takes it. An alias would not do: nvcc spells that out
/// in its stubs, which would name the host's lambda after all.
template <class Kernel>
constexpr Kernel* on_gpu(Kernel* /*type*/) requires(!has_twins<Kernel>) {
    return nullptr;
}

template <class OnHost, class OnDevice>
constexpr DeviceTwin<OnDevice, sizeof(OnHost), alignof(OnHost)>* on_gpu(TwinLambda<OnHost, OnDevice>* /*type*/) {
    return nullptr;
}

template <template <class...> class Wrapper, class... Wrapped>
constexpr Wrapper<Wrapped...>* wrap_again(Wrapped*... /*types*/) {
    return nullptr;
}

template <template <class...> class Wrapper, class... Wrapped>
constexpr auto on_gpu(Wrapper<Wrapped...>* /*type*/) requires(has_twins<Wrapped> || ...) {
    return wrap_again<Wrapper>(on_gpu(static_cast<Wrapped*>(nullptr))...);
}

}  // namespace tandem::detail

/// A kernel that is written in place, has GPU code, and is as fast on the CPU as a struct:
/// `TANDEM_LAMBDA((Item<1> i, View<float> y) { y[i] *= a; })`. It captures by value, and its parameters cannot be
/// `auto`. The algorithms take one as their function too.
#if defined(__NVCC__)
#define TANDEM_LAMBDA(...) ::tandem::detail::make_twins([=] __VA_ARGS__, [=] __device__ __VA_ARGS__)
#else
#define TANDEM_LAMBDA(...)   \
    ::tandem::KernelLambda { \
        [=] __VA_ARGS__      \
    }
#endif
