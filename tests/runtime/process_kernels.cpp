#include "process_kernels.hpp"

namespace tandem::test {

struct Increment {
    TANDEM_KERNEL void operator()(Item<1> i, View<int> data) const { ++data[i]; }
};

struct Fault {
    int* nowhere = nullptr;

    TANDEM_KERNEL void operator()(Item<1> /*only*/) const {
#if TANDEM_ON_GPU
        *nowhere = 1;
#else
        throw Error("a fault");
#endif
    }
};

Event increment(Queue& queue, Buffer<int>& data, DeviceSet devices) {
    return queue.dispatch(Grid{data.size()}, Increment{}, updates(data, each), on(devices));
}

Event fault(Queue& queue, DeviceId device) {
    return queue.dispatch(Grid{1}, Fault{}, on({device}));
}

}  // namespace tandem::test
