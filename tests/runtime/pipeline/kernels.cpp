#include "kernels.hpp"

namespace tandem::test {
namespace {

struct Ramp {
    int slope;
    TANDEM_KERNEL void operator()(Item<1> i, View<int> out) const { out[i] = slope * static_cast<int>(i[0]); }
};

struct AddOne {
    TANDEM_KERNEL void operator()(Item<1> i, View<int> values) const { ++values[i]; }
};

}  // namespace

Pipeline<int, Buffer<int>> make_ramp_pipeline(Runtime& runtime, Index length) {
    return make_pipeline<int>(runtime)
        .parallel([&runtime, length](int slope, Queue& queue) {
            Buffer<int> ramp{runtime, length};
            queue.dispatch(Grid{length}, Ramp{slope}, writes(ramp, each));
            return ramp;
        })
        .serial([](Buffer<int> ramp, Queue& queue) {
            queue.dispatch(Grid{ramp.size()}, AddOne{}, updates(ramp, each));
            return ramp;
        })
        .build();
}

}  // namespace tandem::test
