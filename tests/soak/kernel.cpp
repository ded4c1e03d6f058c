#include "kernel.hpp"

namespace tandem::test {

struct Count {
    Index slot;

    TANDEM_KERNEL void operator()(Item<1> /*only*/, View<int> counters) const { ++counters[slot]; }
};

Event count_on(DeviceId device, Queue& queue, Buffer<int>& counters, Index slot, const Event& earlier) {
    return queue.dispatch(Grid{1}, Count{slot}, updates(counters, Range{slot, slot + 1}), after(earlier), on({device}));
}

}  // namespace tandem::test
