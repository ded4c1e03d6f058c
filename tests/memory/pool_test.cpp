#include <tandem/memory/pool.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace tandem::detail {
namespace {

struct Ledger {
    Index capacity = Index{1} << 30;
    Index held = 0;
    int allocations = 0;
};

class CountingSource final : public Pool::Source {
public:
    explicit CountingSource(Ledger& ledger) : ledger_(ledger) {}

    void* allocate(Index bytes) override {
        if (ledger_.held + bytes > ledger_.capacity) return nullptr;
        ledger_.held += bytes;
        ++ledger_.allocations;
        return ::operator new(bytes);
    }

    void release(Slab& slab) override {
        ledger_.held -= slab.bytes;
        ::operator delete(slab.data);
    }

private:
    Ledger& ledger_;
};

class Pools : public ::testing::Test {
protected:
    static constexpr Pool::Limits limits{.slab_bytes = 16 << 10, .max_idle_bytes = 200 << 10};

    Ledger ledger;
    Pool pool{std::make_unique<CountingSource>(ledger), limits};
};

TEST_F(Pools, ReuseWhatWasFreed) {
    for (int round = 0; round < 10; ++round) {
        const Block blocks[] = {pool.allocate(100), pool.allocate(200), pool.allocate(100'000 + round)};
        EXPECT_EQ(blocks[2].fresh(), round == 0);
    }
    EXPECT_EQ(ledger.allocations, 2);
}

TEST_F(Pools, GiveBackALargeSlabThatStaysUnusedAndLearnIfThatWasWrong) {
    constexpr Index large = Index{64} << 20;
    Pool roomy{std::make_unique<CountingSource>(ledger), {.slab_bytes = 16 << 10, .max_idle_bytes = 4 * large}};
    const auto held_after_use = [&] {
        EXPECT_TRUE(roomy.allocate(large));
        for (int chunk = 0; chunk < 100; ++chunk) roomy.age();
        return ledger.held;
    };
    EXPECT_EQ(held_after_use(), 0);
    EXPECT_EQ(held_after_use(), large);
    for (int chunk = 0; chunk < 1000; ++chunk) roomy.age();
    EXPECT_EQ(ledger.held, 0);
}

TEST_F(Pools, GiveIdleMemoryBackBeforeTheyGiveUp) {
    ledger.capacity = 150'000;
    EXPECT_TRUE(pool.allocate(100'000));
    const Block other_size = pool.allocate(60'000);
    EXPECT_TRUE(other_size);
    EXPECT_FALSE(pool.allocate(100'000));
}

TEST_F(Pools, NeverHandOutABlockTwiceNorHoardMemory) {
    std::mt19937 random{1};
    std::vector<Block> blocks(50);
    for (int round = 0; round < 3000; ++round) {
        const std::size_t slot = random() % blocks.size();
        Block& block = blocks[slot];
        const auto stamp = static_cast<std::byte>(slot);
        ASSERT_EQ(std::count(block.data(), block.data() + block.bytes(), stamp), block.bytes());
        const Index bytes = 1 + static_cast<Index>(random() % (Index{1} << random() % 17));
        block = pool.allocate(bytes);
        ASSERT_GE(block.bytes(), bytes);
        std::fill_n(block.data(), block.bytes(), stamp);
    }
    blocks.clear();
    EXPECT_EQ(pool.used_bytes(), 0);
    EXPECT_LE(ledger.held, limits.max_idle_bytes);
}

}  // namespace
}  // namespace tandem::detail
