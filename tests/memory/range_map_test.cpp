#include <tandem/memory/range_map.hpp>

#include <gtest/gtest.h>

#include <random>

namespace tandem::detail {
namespace {

TEST(RangeMap, AgreesWithAnArrayAndKeepsEqualNeighboursMerged) {
    constexpr Index size = 40;
    std::mt19937 random{1};
    RangeMap<int> map;
    std::vector<int> array(size);
    for (int round = 0; round < 3000; ++round) {
        const Range range{static_cast<Index>(random() % size), static_cast<Index>(random() % (size + 1))};
        const auto change = [step = static_cast<int>(random() % 4)](int& value) {
            value = step == 3 ? 0 : (value + step) % 3;
        };
        map.update(range, [&](Range, int& value) { change(value); });
        for (Index index = range.first; index < range.last; ++index) change(array[index]);

        std::vector<int> seen;
        map.visit({0, size}, [&](Range run, int value) {
            EXPECT_TRUE(seen.empty() || seen.back() != value);
            seen.insert(seen.end(), run.size(), value);
        });
        ASSERT_EQ(seen, array);
    }
}

}  // namespace
}  // namespace tandem::detail
