#include <tandem/lab/device_check.hpp>
#include <tandem/tandem.hpp>

#include <algorithm>
#include <numeric>

namespace tandem::lab {
namespace {

/// No workgroup divides it.
constexpr Index size = 20'011;
constexpr int group_size = 256;

struct Number {
    TANDEM_KERNEL void operator()(Item<3> at, View<int> out) const {
        out[at] = static_cast<int>(at[0] + 100 * at[1] + 10'000 * at[2]);
    }
};

struct Triple {
    TANDEM_KERNEL void operator()(Item<1> i, View<int> data) const { data[i] *= 3; }
};

struct AddNeighbours {
    TANDEM_KERNEL void operator()(Item<1> i, View<const int> in, View<int> out) const {
        out[i] = (i[0] > 0 ? in[i[0] - 1] : 0) + (i[0] + 1 < size ? in[i[0] + 1] : 0);
    }
};

/// Adds up its values and counts the odd ones, first in each warp and then in scratch memory.
struct Tally {
    TANDEM_KERNEL void operator()(Group<1>& group, View<const int> in, View<int> totals) const {
        int* partial = group.scratch<int>(2);
        group.for_each(2, [&](int index) { partial[index] = 0; });
        group.for_each_warp([&](const Warp& warp) {
            const auto values = warp.map([&](int lane) {
                const Index index = group.origin(0) + warp.rank(lane);
                return index < size ? in[index] : 0;
            });
            const int sum = warp.sum(values);
            const int odd = count_lanes(warp.ballot(warp.map([&](int lane) { return values[lane] % 2 != 0; })));
            warp.for_each_lane([&](int lane) {
                if (lane < 2) atomic_add(partial[lane], lane == 0 ? sum : odd);
            });
        });
        group.for_each(2, [&](int index) { atomic_add(totals[index], partial[index]); });
    }
};

struct KeepSevens {
    TANDEM_KERNEL void operator()(Item<1> i, Appender<int> kept, Reducer<int> count) const {
        if (i[0] % 7 != 0) return;
        kept.push(static_cast<int>(i[0]));
        count.add(1);
    }
};

struct Follow {
    TANDEM_KERNEL void operator()(Item<1> i, View<const int* const> links, View<const int> /*targets*/,
                                  View<int> out) const {
        out[i] = *links[i];
    }
};

void expect(Index found, Index expected) {
    if (found != expected) throw Error("found " + std::to_string(found) + " in place of " + std::to_string(expected));
}

template <class Expected>
void expect_all(const Buffer<int>& buffer, Expected expected) {
    const HostAccess<const int> values = buffer.read();
    for (Index index = 0; index < values.size(); ++index) expect(values[index], expected(index));
}

/// The checks of one device. Each throws Error if it fails.
class Checks {
public:
    Checks(Runtime& runtime, DeviceId device) : runtime_(runtime), queue_(runtime), device_(device) {}

    void items() {
        Buffer<int> out{runtime_, {37, 19, 11}};
        queue_.dispatch(Grid{37, 19, 11}, Number{}, overwrites(out, each), on({device_})).wait();
        expect_all(out, [](Index at) { return at % 37 + 100 * (at / 37 % 19) + 10'000 * (at / 37 / 19); });
    }

    void workgroups() {
        const Buffer<int> in = counting(Placement::automatic);
        Buffer<int> totals{runtime_, 2};
        const auto grid = Grid{size}.workgroup(group_size).scratch(2 * sizeof(int));
        queue_.dispatch(grid, Tally{}, reads(in, each), updates(totals), on({device_})).wait();
        expect_all(totals, [](Index index) { return index == 0 ? size * (size - 1) / 2 : size / 2; });
    }

    void lists() {
        AppendList<int> kept{runtime_};
        Buffer<int> count{runtime_, 1};
        queue_.dispatch(Grid{size}, KeepSevens{}, appends(kept), reduces(count), on({device_})).wait();
        const HostAccess<const int> read = kept.read();
        std::vector<int> sorted(read.begin(), read.end());
        std::ranges::sort(sorted);
        expect(count.read()[0], divide_up(size, 7));
        expect(std::ssize(sorted), divide_up(size, 7));
        for (Index index = 0; index < std::ssize(sorted); ++index) expect(sorted[index], 7 * index);
    }

    void mirrored() { take_turns(Placement::mirrored); }

    void zero_copy() {
        take_turns(Placement::zero_copy);
        const Buffer<int> targets = counting(Placement::zero_copy);
        Buffer<const int*> links{runtime_, size, Placement::zero_copy};
        const int* last = &targets.read()[size - 1];
        std::ranges::generate(links.overwrite(), [&] { return last--; });
        Buffer<int> out{runtime_, size};
        queue_.dispatch(Grid{size}, Follow{}, reads(links, each), reads(targets), overwrites(out, each), on({device_}))
            .wait();
        expect_all(out, [](Index index) { return size - 1 - index; });
    }

    void halos() {
        Buffer<int> in = counting(Placement::mirrored);
        Buffer<int> out{runtime_, size, Placement::mirrored};
        const auto devices = on({cpu_device, device_});
        const auto evenly = with_policy(fixed_ratio(std::vector<double>(device_ + 1, 1)));
        queue_.dispatch(Grid{size}, Triple{}, updates(in, each), devices, evenly).wait();
        queue_.dispatch(Grid{size}, AddNeighbours{}, reads(in, halo(1)), overwrites(out, each), devices, evenly).wait();
        expect_all(out, [](Index index) { return 3 * (std::max<Index>(index - 1, 0) + (index + 1) % size); });
    }

private:
    Buffer<int> counting(Placement placement) {
        std::vector<int> values(size);
        std::iota(values.begin(), values.end(), 0);
        return {runtime_, std::span<const int>{values}, placement};
    }

    /// A cache that kept old values, on either side, would show here.
    void take_turns(Placement placement) {
        Buffer<int> data = counting(placement);
        for (int turn = 0; turn < 2; ++turn) {
            queue_.dispatch(Grid{size}, Triple{}, updates(data, each), on({device_})).wait();
            const HostAccess<int> values = data.write();
            for (int& value : values) ++value;
        }
        expect_all(data, [](Index index) { return 9 * index + 4; });
    }

    Runtime& runtime_;
    Queue queue_;
    DeviceId device_;
};

}  // namespace

std::vector<DeviceCheck> check_devices(Runtime& runtime) {
    constexpr std::pair<const char*, void (Checks::*)()> subjects[] = {
        {"items", &Checks::items},
        {"workgroups, warps and atomics", &Checks::workgroups},
        {"lists and reductions", &Checks::lists},
        {"mirrored memory", &Checks::mirrored},
        {"zero-copy memory", &Checks::zero_copy},
        {"a split with halos", &Checks::halos}};
    std::vector<DeviceCheck> results;
    for (const DeviceInfo& device : runtime.devices()) {
        Checks checks{runtime, device.id};
        for (const auto& [subject, check] : subjects) {
            results.push_back({device.name, subject, ""});
            try {
                (checks.*check)();
            } catch (const Error& error) {
                results.back().failure = error.what();
            }
        }
    }
    return results;
}

}  // namespace tandem::lab
