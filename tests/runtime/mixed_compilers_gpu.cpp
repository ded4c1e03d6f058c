#include "mixed_compilers.hpp"

namespace tandem::test {

Event iota_from_gpu_compiler(Queue& queue, Buffer<int>& out) {
    return queue.dispatch(Grid{out.size()}, Iota{}, writes(out, each));
}

Event double_with_kernel_lambda(Queue& queue, Buffer<int>& out) {
    const int factor = 2;
    const auto kernel = [=] TANDEM_KERNEL(Item<1> i, View<int> values) { values[i] *= factor; };
    return queue.dispatch(Grid{out.size()}, kernel, updates(out, each));
}

Event double_with_plain_lambda(Queue& queue, Buffer<int>& out) {
    const auto kernel = [](Item<1> i, View<int> values) { values[i] *= 2; };
    return queue.dispatch(Grid{out.size()}, kernel, updates(out, each));
}

}  // namespace tandem::test
