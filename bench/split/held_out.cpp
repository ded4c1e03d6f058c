// Samples that the simulator's model is never adjusted by.

#include "program.hpp"

#include <algorithm>
#include <cmath>

namespace tandem::bench {

struct Transpose {
    TANDEM_KERNEL void operator()(Item<2> cell, View<const float> in, View<float> out) const {
        out[cell] = in(cell[1], cell[0]);
    }
};

struct BoxBlur {
    static constexpr int radius = 3;

    TANDEM_KERNEL void operator()(Item<2> pixel, View<const float> in, View<float> out) const {
        float sum = 0;
        for (int down = -radius; down <= radius; ++down) {
            for (int across = -radius; across <= radius; ++across) sum += in(pixel[0] + across, pixel[1] + down);
        }
        out[pixel] = sum;
    }
};

struct CountInBins {
    static constexpr int bins = 256;

    TANDEM_KERNEL void operator()(Item<1> i, View<const float> values, Reducer<float> counts) const {
        counts.add(static_cast<int>(values[i] * (bins - 1)), 1);
    }
};

struct DampedWave {
    TANDEM_KERNEL void operator()(Item<1> i, View<const float> times, View<float> heights) const {
        heights[i] = expf(-times[i]) * sinf(40 * times[i]) + logf(1 + times[i]);
    }
};

struct BinarySearch {
    TANDEM_KERNEL void operator()(Item<1> i, View<const float> keys, View<const float> sorted,
                                  View<float> places) const {
        Index first = 0;
        for (Index count = sorted.size(); count > 1; count -= count / 2)
            first += sorted[first + count / 2] <= keys[i] ? count / 2 : 0;
        places[i] = static_cast<float>(first);
    }
};

namespace {

/// One dispatch from random numbers to the output.
class OneDispatch final : public FloatProgram {
public:
    using Dispatch = void (*)(Queue&, const Buffer<float>& input, const Buffer<float>& table, Buffer<float>& output);

    OneDispatch(Runtime& runtime, Shape input, Shape output, Dispatch dispatch)
        : FloatProgram(runtime, output), input_(runtime, input), dispatch_(dispatch) {
        std::ranges::copy(random_floats(input.size()), input_.overwrite().data());
        std::vector<float> sorted = random_floats(table_size);
        std::ranges::sort(sorted);
        table_ = {runtime, sorted};
    }

    void prepare() override {
        input_.write();
        table_.write();
        spoil_output();
    }

    void run() override {
        dispatch_(queue(), input_, table_, output());
        output().read();
    }

private:
    static constexpr Index table_size = 1 << 14;

    Buffer<float> input_;
    Buffer<float> table_;
    Dispatch dispatch_;
};

void transpose(Queue& queue, const Buffer<float>& in, const Buffer<float>& /*table*/, Buffer<float>& out) {
    queue.dispatch(Grid{in.shape()[1], in.shape()[0]}, Transpose{}, reads(in), overwrites(out, each));
}

void blur(Queue& queue, const Buffer<float>& in, const Buffer<float>& /*table*/, Buffer<float>& out) {
    constexpr int radius = BoxBlur::radius;
    queue.dispatch(Grid{in.shape()[0] - 2 * radius, in.shape()[1] - 2 * radius}.from(radius, radius), BoxBlur{},
                   reads(in, halo(radius)), writes(out, each));
}

void count(Queue& queue, const Buffer<float>& in, const Buffer<float>& /*table*/, Buffer<float>& out) {
    queue.dispatch(Grid{in.size()}, CountInBins{}, reads(in, each), reduces(out));
}

void wave(Queue& queue, const Buffer<float>& in, const Buffer<float>& /*table*/, Buffer<float>& out) {
    queue.dispatch(Grid{in.size()}, DampedWave{}, reads(in, each), overwrites(out, each));
}

void search(Queue& queue, const Buffer<float>& in, const Buffer<float>& table, Buffer<float>& out) {
    queue.dispatch(Grid{in.size()}, BinarySearch{}, reads(in, each), reads(table), overwrites(out, each));
}

Sample mapping(const char* name, Shape shape, OneDispatch::Dispatch dispatch) {
    return sample<OneDispatch>(std::string{name} + " n=" + std::to_string(shape.size()), shape, shape, dispatch);
}

}  // namespace

std::vector<Sample> held_out_samples() {
    return {mapping("transpose", {1024, 1024}, transpose),
            mapping("blur", {128, 128}, blur),
            mapping("blur", {1024, 768}, blur),
            sample<OneDispatch>("histogram n=4000000", Shape{4'000'000}, Shape{CountInBins::bins}, count),
            mapping("wave", 20'000, wave),
            mapping("wave", 2'000'000, wave),
            mapping("binary search", 500'000, search)};
}

}  // namespace tandem::bench
