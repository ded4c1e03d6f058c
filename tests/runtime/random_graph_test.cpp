#include "contract.hpp"

#include <algorithm>
#include <array>

namespace tandem::test {
namespace {

/// Does random work to a few buffers, on two queues, and the same work in order to plain vectors.
class RandomProgram {
public:
    RandomProgram(Runtime& runtime, unsigned seed)
        : random_(seed), devices_(runtime.devices()), queues_{Queue{runtime, {.capacity = 4}}, Queue{runtime}} {
        size_ = 1 + below(3000);
        for (const Placement placement : {Placement::automatic, Placement::mirrored, Placement::zero_copy}) {
            buffers_.emplace_back(runtime, size_, placement);
            expected_.emplace_back(size_);
        }
    }

    void step() {
        const Index target = below(3);
        switch (below(8)) {
            case 0: return iota(target);
            case 1: return host_task(target);
            case 2: return host_write(target);
            case 3: return check(target, some_range());
            default: return mix((target + 1 + below(2)) % 3, target);
        }
    }

    void check_all() {
        for (Index buffer = 0; buffer < 3; ++buffer) check(buffer, {0, size_});
    }

private:
    Index below(Index limit) { return static_cast<Index>(random_() % limit); }
    Queue& some_queue() { return queues_[below(2)]; }

    Range some_range() {
        const Index first = below(size_);
        return {first, first + 1 + below(size_ - first)};
    }

    template <class... Arguments>
    void run_somewhere(Arguments... arguments) {
        std::vector<double> weights(devices_.back().id + 1);
        for (double& weight : weights) weight = static_cast<double>(below(3));
        const std::shared_ptr<const Policy> policy = below(2) == 0 ? fixed_ratio(weights) : nullptr;
        run_with(with_policy(policy), some_queue(), arguments...);
    }

    void iota(Index target) {
        const Range range = some_range();
        const int first = static_cast<int>(below(1000));
        const auto shifted = [by = range.first](const Chunk& chunk) {
            return Range{chunk[0].first + by, chunk[0].last + by};
        };
        run_somewhere(Grid{range.size()}, Iota{first, range.first}, writes(buffers_[target], shifted));
        std::iota(&expected_[target][range.first], &expected_[target][range.last - 1] + 1, first);
    }

    void mix(Index source, Index target) {
        const Index count = 1 + below(size_);
        const int radius = static_cast<int>(below(4));
        run_somewhere(Grid{count}, Mix{radius}, reads(buffers_[source], below(4) == 0 ? whole : halo(radius)),
                      updates(buffers_[target], below(4) == 0 ? whole : each));
        for (Index index = 0; index < count; ++index) {
            const auto in = expected_[source].begin();
            const Range near = Range{index - radius, index + radius + 1}.intersection({0, size_});
            int& out = expected_[target][index];
            out = std::accumulate(in + near.first, in + near.last, out * 3) % 10007;
        }
    }

    void host_task(Index target) {
        const Range range = some_range();
        some_queue().submit([](View<int> part) { std::ranges::reverse(part); }, updates(buffers_[target], range));
        std::reverse(expected_[target].begin() + range.first, expected_[target].begin() + range.last);
    }

    void host_write(Index target) {
        const Range range = some_range();
        ++buffers_[target].write(range)[0];
        ++expected_[target][range.first];
    }

    void check(Index buffer, Range range) {
        const HostAccess<const int> actual = buffers_[buffer].read(range);
        ASSERT_TRUE(std::equal(actual.begin(), actual.end(), expected_[buffer].begin() + range.first))
            << "buffer " << buffer << ", elements " << range.first << " to " << range.last;
    }

    std::mt19937 random_;
    std::vector<DeviceInfo> devices_;
    std::array<Queue, 2> queues_;
    Index size_;
    std::vector<Buffer<int>> buffers_;
    std::vector<std::vector<int>> expected_;
};

void expect_results_in_order(Runtime& runtime, unsigned seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    RandomProgram program{runtime, seed};
    for (int step = 0; step < 80; ++step) program.step();
    program.check_all();
}

TEST_P(Contract, RandomTaskGraphsGiveTheResultsOfRunningInOrder) {
    for (unsigned seed = 0; seed < 20 && !HasFailure(); ++seed) expect_results_in_order(runtime(), seed);
}

TEST(RandomTaskGraphs, GiveTheResultsOfRunningInOrderAtRandomCapacities) {
    std::mt19937 random{1};
    const auto some_device = [&] {
        return ",emulated:capacity=" + std::to_string(500 + random() % (1000 << random() % 6));
    };
    for (unsigned seed = 100; seed < 200 && !HasFailure(); ++seed) {
        std::string devices = "cpu" + some_device();
        devices += some_device();
        Runtime runtime{devices};
        expect_results_in_order(runtime, seed);
        EXPECT_TRUE(runtime.missing_devices().empty()) << devices;
    }
}

}  // namespace
}  // namespace tandem::test
