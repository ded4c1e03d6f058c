#include "any_buffer.hpp"

#include <tandem/algorithms/scan.hpp>
#include <tandem/algorithms/sort.hpp>

namespace tandem::python {

template <class T>
struct Copy {
    static constexpr bool skips_first_check = true;

    TANDEM_KERNEL void operator()(Item<1> i, View<const T> from, View<T> to) const { to[i] = from[i]; }
};

struct NansLast {
    template <class T>
    TANDEM_INLINE bool operator()(T one, T other) const {
        return one < other ||
               (one == one && other != other);  // NOLINT(misc-redundant-expression): NaN differs from itself.
    }
};

Event copy(Queue& queue, const AnyBuffer& from, AnyBuffer& to, DeviceSet devices) {
    const auto run = [&]<class T>(Buffer<T>& target) {
        const Grid grid{target.size()};
        const auto in = reads(std::get<Buffer<T>>(from), each);
        if (devices == DeviceSet::all()) return queue.dispatch(grid, Copy<T>{}, in, overwrites(target, each));
        return queue.dispatch(grid, Copy<T>{}, in, overwrites(target, each), on(devices));
    };
    return std::visit(run, to);
}

Event sort(Queue& queue, AnyBuffer& buffer) {
    const auto run = [&]<class T>(Buffer<T>& data) -> Event {
        if constexpr (std::is_floating_point_v<T>) {
            return tandem::sort(queue, data, NansLast{});
        } else if constexpr (std::is_integral_v<T> && sizeof(T) >= 4) {
            return tandem::sort(queue, data);
        } else {
            throw UsageError("only numbers of 32 or 64 bits can be sorted");
        }
    };
    return std::visit(run, buffer);
}

Event add_up(Queue& queue, const AnyBuffer& from, AnyBuffer& to) {
    const auto run = [&]<class T>(Buffer<T>& sums) -> Event {
        if constexpr (std::is_floating_point_v<T> || (std::is_integral_v<T> && sizeof(T) == 8)) {
            return inclusive_scan(queue, std::get<Buffer<T>>(from), sums);
        } else {
            throw UsageError("only floats and 64-bit integers can be scanned");
        }
    };
    return std::visit(run, to);
}

}  // namespace tandem::python
