// The examples of docs/reference/buffers.md.

#include <tandem/tandem.hpp>

#include <iostream>
#include <memory_resource>
#include <numeric>
#include <vector>

#include "kernels.hpp"

namespace buffer_examples {

using namespace tandem;
using namespace kernel_examples;

// Shows: Buffer, updates, each
void double_in_place(Runtime& runtime, Queue& queue, std::vector<float>& values) {
    auto x = Buffer<float>::wrap(runtime, values);
    queue.dispatch(Grid{x.size()}, Scale{2}, updates(x, each));
}  // destroying a wrap waits, and leaves the results in `values`

// Shows: Placement
Buffer<float> make_frame(Runtime& runtime) {
    // The host rewrites it before each kernel, so a copy on the GPU would gain nothing.
    return Buffer<float>{runtime, {1920, 1080}, Placement::zero_copy};
}

// Shows: AccessMode
Index bytes_read(const Workload::Step& step) {
    Index bytes = 0;
    for (const Workload::Access& access : step.accesses) {
        if (access.mode == AccessMode::read || access.mode == AccessMode::update) bytes += access.bytes.size();
    }
    return bytes;
}

// Shows: HostAccess
float count_and_double(Queue& queue, Buffer<float>& x) {
    HostAccess<float> values = x.overwrite();
    std::iota(values.begin(), values.end(), 1.0f);
    values.release();  // or the kernel would be held back
    queue.dispatch(Grid{x.size()}, Scale{2}, updates(x, each));
    return x.read()[0];
}

// Shows: DeviceAccess
void call_own_code(Buffer<float>& x, DeviceId gpu, void (*launch_and_wait)(float*, Index)) {
    const DeviceAccess<float> lent = x.lend_to(gpu);
    launch_and_wait(lent.data(), lent.size());
}

// Shows: AppendList, appends, at_most, AppendBound
void print_negative(Runtime& runtime, Queue& queue, const Buffer<float>& x) {
    AppendList<Index> found{runtime};
    queue.dispatch(Grid{x.size()}, FindNegative{}, reads(x, each), appends(found, at_most(1)));
    for (const Index index : found.read()) std::cout << index << '\n';  // in any order
}

// Shows: ZeroCopyResource
void look_up(Runtime& runtime, Queue& queue, Buffer<int>& digits) {
    ZeroCopyResource resource{runtime};
    const std::pmr::vector<int> squares{{0, 1, 4, 9, 16, 25, 36, 49, 64, 81}, &resource};
    const int* table = squares.data();
    const auto square = TANDEM_LAMBDA((Item<1> i, View<int> x) { x[i] = table[x[i]]; });
    queue.dispatch(Grid{digits.size()}, square, updates(digits, each)).wait();  // before the table goes
}

// Shows: reads, overwrites, halo, Access
void blur(Queue& queue, const Buffer<float>& in, Buffer<float>& out) {
    const Grid grid{in.shape()[0], in.shape()[1]};
    queue.dispatch(grid, Blur{}, reads(in, halo(1)), overwrites(out, each));  // Blur looks one row up and down
}

// Shows: writes, whole
void set_ends(Queue& queue, Buffer<float>& x) {
    const auto set = [](View<float> values) { values[0] = values[values.size() - 1] = 1; };
    queue.submit(set, writes(x, whole));  // the other elements stay
}

// Shows: reduces
float squared_length(Queue& queue, const Buffer<float>& x) {
    Buffer<float> total{queue, 1};
    queue.dispatch(Grid{x.size()}, AddSquares{}, reads(x, each), reduces(total));
    return total.read()[0];
}

// Shows: Footprint
void add_pairs(Queue& queue, const Buffer<float>& in, Buffer<float>& out) {
    const Footprint pairs = [](const Chunk& chunk) { return chunk.slices.scaled(2); };
    const auto add = TANDEM_LAMBDA((Item<1> i, View<const float> x, View<float> y) { y[i] = x[2 * i] + x[2 * i + 1]; });
    queue.dispatch(Grid{out.size()}, add, reads(in, pairs), overwrites(out, each));
}

// Shows: rows
void accumulate_rows(Queue& queue, Buffer<float>& matrix) {
    const auto along_row = TANDEM_LAMBDA((Item<1> y, View<float> m) {
        for (Index x = 1; x < m.extent(0); ++x) m(x, y) += m(x - 1, y);
    });
    queue.dispatch(Grid{matrix.shape()[1]}, along_row, updates(matrix, rows));
}

// Shows: columns
void accumulate_columns(Queue& queue, Buffer<float>& matrix) {
    const auto down_column = TANDEM_LAMBDA((Item<1> x, View<float> m) {
        for (Index y = 1; y < m.extent(1); ++y) m(x, y) += m(x, y - 1);
    });
    queue.dispatch(Grid{matrix.shape()[0]}, down_column, updates(matrix, columns));
}

// Shows: PeriodicHalo, Sides
void rotate_right(Queue& queue, const Buffer<float>& in, Buffer<float>& out) {
    const auto take_left = TANDEM_LAMBDA((Item<1> i, View<const float> x, View<float> y) { y[i] = x[i - 1]; });
    queue.dispatch(Grid{in.size()}, take_left, reads(in, halo(Sides{1, 0}).periodic()), overwrites(out, each));
}

// Shows: Box, BoxAccess
float sum_of_tile(const Buffer<float>& matrix, Index x, Index y) {
    const BoxAccess<const float> tile = matrix.read(Box{{x, y}, {x + 64, y + 64}});
    return std::accumulate(tile.begin(), tile.end(), 0.0f);
}

// Shows: Pitch
Buffer<double> wrap_corner(Runtime& runtime, double* matrix, Index leading_dimension) {
    return Buffer<double>::wrap(runtime, matrix, {100, 100}, Pitch{leading_dimension});
}

// Shows: AccessList
void print_firsts(Queue& queue, const std::vector<Buffer<float>>& parts) {
    AccessList<const float> inputs;
    for (const Buffer<float>& part : parts) inputs.add(reads(part, Range{0, 1}));
    const auto print = [](ViewList<const float> views) {
        for (Index number = 0; number < views.size(); ++number) std::cout << views[number][0] << '\n';
    };
    queue.submit(print, inputs);
}

// Shows: Range, Index, divide_up
void print_page_starts(const Buffer<float>& x, Index page_size) {
    for (Index page = 0; page < divide_up(x.size(), page_size); ++page) {
        const Range elements = Range{page, page + 1}.scaled(page_size).intersection({0, x.size()});
        std::cout << x.read(elements)[0] << '\n';
    }
}

}  // namespace buffer_examples
