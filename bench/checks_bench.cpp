// What the first check of a kernel costs, beside the same kernel that has opted out.
//
// Usage: checks_bench [DEVICE]

#include <tandem/tandem.hpp>

#include <chrono>
#include <cstdio>
#include <exception>

namespace tandem::bench {

struct Saxpy {
    TANDEM_KERNEL void operator()(Item<2> at, View<const float> x, View<float> y) const { y[at] += 2 * x[at]; }
};

struct Stencil {
    TANDEM_KERNEL void operator()(Item<2> at, View<const float> in, View<float> out) const {
        const Index x = at[0];
        const Index y = at[1];
        if (x == 0 || y == 0 || x + 1 == in.extent(0) || y + 1 == in.extent(1)) return;
        out[at] = (in(x - 1, y) + in(x + 1, y) + in(x, y - 1) + in(x, y + 1)) / 4;
    }
};

/// Little but indexing, which is the worst case.
struct Square {
    TANDEM_KERNEL void operator()(Item<2> at, View<const float> in, View<float> out) const {
        float sum = 0;
        for (Index k = 0; k < in.extent(0); ++k) sum += in(k, at[1]) * in(at[0], k);
        out[at] = sum;
    }
};

template <class Kernel>
struct Unchecked : Kernel {
    static constexpr bool skips_first_check = true;
};

namespace {

template <class Work>
double microseconds(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

template <class Kernel>
void compare(const char* devices, const char* name, Index side, Footprint footprint) {
    Runtime runtime{devices};
    Queue queue{runtime};
    const auto run = [&](auto kernel, Buffer<float>& in, Buffer<float>& out) {
        return microseconds([&] {
            queue.dispatch(Grid{in.shape()[0], in.shape()[1]}, kernel, reads(in, footprint), updates(out, each)).wait();
        });
    };
    // The code is loaded on another shape, and the data is brought to the device by another kernel.
    Buffer<float> small_in{runtime, {8, 8}};
    Buffer<float> small_out{runtime, {8, 8}};
    Buffer<float> in{runtime, {side, side}, 1.0F};
    Buffer<float> out{runtime, {side, side}, 1.0F};
    run(Kernel{}, small_in, small_out);
    run(Unchecked<Kernel>{}, small_in, small_out);
    for (int round = 0; round < 3; ++round) run(Unchecked<Unchecked<Kernel>>{}, in, out);

    const double first_unchecked = run(Unchecked<Kernel>{}, in, out);
    const double first = run(Kernel{}, in, out);
    double later = 0;
    double later_unchecked = 0;
    int rounds = 0;
    for (constexpr double total = 1e6; later < total; ++rounds) {
        for (const bool is_checked : {rounds % 2 == 0, rounds % 2 != 0})
            is_checked ? later += run(Kernel{}, in, out) : later_unchecked += run(Unchecked<Kernel>{}, in, out);
    }
    std::printf("| %s | %s, %ld^2 | %.1f | %.1f | %.2f | %.2f | %.2f | %.3f |\n", devices, name, side, first_unchecked,
                first, first / first_unchecked, later_unchecked / rounds, later / rounds, later / later_unchecked);
}

}  // namespace
}  // namespace tandem::bench

int main(int count, char** words) try {
    using namespace tandem::bench;
    const char* devices = count > 1 ? words[1] : "cpu";
    std::puts("| Device | Kernel | First, opted out | First | Ratio | Later, opted out | Later | Ratio |");
    compare<Saxpy>(devices, "Saxpy", 32, tandem::each);
    compare<Saxpy>(devices, "Saxpy", 4096, tandem::each);
    compare<Stencil>(devices, "Stencil", 4096, tandem::halo(1));
    compare<Square>(devices, "Matrix square", 1000, tandem::whole);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
