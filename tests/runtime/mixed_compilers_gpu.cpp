#include "mixed_compilers.hpp"

namespace tandem::test {

Event iota_from_gpu_compiler(Queue& queue, Buffer<int>& out) {
    return queue.dispatch(Grid{out.size()}, Iota{}, writes(out, each));
}

Event double_with_kernel_lambda(Queue& queue, Buffer<int>& out) {
    const int factor = 2;
    const auto kernel = [=] TANDEM_KERNEL(Item<1> i, View<int> values) { values[i] *= factor; };
#if defined(__HIP__)
    return queue.dispatch(Grid{out.size()}, KernelLambda{kernel}, updates(out, each));
#else
    return queue.dispatch(Grid{out.size()}, kernel, updates(out, each));
#endif
}

template <class Function>
struct Wrapper {
    static constexpr bool has_gpu_code = gpu_can_call<Function>;
    Function function;

    TANDEM_KERNEL void operator()(Item<1> i, View<int> values) const { values[i] = function(values[i]); }
};

Event double_with_wrapped_kernel_lambda(Queue& queue, Buffer<int>& out) {
    const int factor = 2;
    KernelLambda function{[=] TANDEM_KERNEL(int value) { return factor * value; }};
    return queue.dispatch(Grid{out.size()}, Wrapper<decltype(function)>{function}, updates(out, each));
}

Event double_with_plain_lambda(Queue& queue, Buffer<int>& out) {
    const auto kernel = [](Item<1> i, View<int> values) { values[i] *= 2; };
    return queue.dispatch(Grid{out.size()}, kernel, updates(out, each));
}

}  // namespace tandem::test
