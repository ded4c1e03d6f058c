// A program that is made of the library's algorithms.

#include "data.hpp"
#include "programs.hpp"

#include <tandem/algorithms.hpp>

namespace programs {
namespace {

using namespace tandem;

constexpr Index key_count = 1 << 26;

/// Each step can be undone modulo a power of two, so the keys are the numbers below `key_count`, each once.
struct Shuffle {
    TANDEM_KERNEL void operator()(Item<1> i, View<std::uint32_t> keys) const {
        constexpr std::uint32_t mask = key_count - 1;
        const std::uint32_t bits = (static_cast<std::uint32_t>(i[0]) * 0x9e3779b1U) & mask;
        keys[i] = ((bits ^ (bits >> 13)) * 0x85ebca6bU) & mask;
    }
};

std::uint64_t sum_up_to(Index last) {
    return last * (last + 1) / 2;
}

}  // namespace

bool algorithms() {
    Runtime runtime{runtime_options()};
    Queue queue{runtime};
    Buffer<std::uint32_t> keys{runtime, key_count};
    Buffer<std::uint64_t> total{runtime, 1};
    queue.dispatch(Grid{key_count}, Shuffle{}, overwrites(keys, each));
    reduce(queue, keys, total);
    sort(queue, keys);
    inclusive_scan(queue, keys, keys);

    const HostAccess<const std::uint32_t> sums = keys.read();
    return total.read()[0] == sum_up_to(key_count - 1) &&
           holds_at_samples(key_count, [&](Index i) { return sums[i] == static_cast<std::uint32_t>(sum_up_to(i)); });
}

}  // namespace programs
