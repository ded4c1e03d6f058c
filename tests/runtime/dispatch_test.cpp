#include "contract.hpp"

#include <set>

namespace tandem::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

/// What one visit to each item leaves in a buffer of the grid's shape.
template <int Dimensions>
std::vector<Index> codes_of(const Shape& shape) {
    std::vector<Index> codes;
    for (Index index = 0; index < shape.size(); ++index) {
        const Index indices[3] = {index % shape[0], index / shape[0] % shape[1], index / shape[0] / shape[1]};
        Item<Dimensions> item{};
        std::copy_n(indices, Dimensions, item.indices);
        codes.push_back(code_of(item));
    }
    return codes;
}

template <int Dimensions>
void expect_each_item_once(Runtime& runtime, Queue& queue, const Grid<Dimensions>& grid) {
    const Shape shape = grid.geometry().grid;
    SCOPED_TRACE(::testing::Message() << "grid " << shape[0] << " x " << shape[1] << " x " << shape[2]);
    Buffer<Index> by_items{runtime, shape};
    Buffer<Index> by_groups{runtime, shape.size()};  // One-dimensional, so it takes on the grid's rows.
    run(queue, grid, VisitItems<Dimensions>{}, updates(by_items, each));
    run(queue, grid, VisitGroups<Dimensions>{}, updates(by_groups, each));
    EXPECT_TRUE(values_of(by_items) == codes_of<Dimensions>(shape));
    EXPECT_TRUE(values_of(by_groups) == codes_of<Dimensions>(shape));
}

TEST_P(Contract, RunsTheFirstProgram) {
    const Index n = 1'500'000;
    Buffer<float> x{runtime(), n, 1.0F};
    Buffer<float> y{runtime(), n, 2.0F};
    run(queue(), Grid{n}, Saxpy{3.0F}, reads(x, each), updates(y, each)).wait();
    EXPECT_TRUE(values_of(y) == std::vector(n, 5.0F));
}

TEST_P(Contract, VisitsEachItemOfRandomGridsOnce) {
    std::mt19937 random{1};
    const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
    for (int round = 0; round < 6; ++round) {
        expect_each_item_once(runtime(), queue(), Grid{up_to(70'000)});
        expect_each_item_once(runtime(), queue(), Grid{up_to(5'000)}.workgroup(up_to(1024)));
        expect_each_item_once(runtime(), queue(), Grid{up_to(300), up_to(100)});
        expect_each_item_once(runtime(), queue(), Grid{up_to(100), up_to(100)}.workgroup(up_to(32), up_to(32)));
        expect_each_item_once(runtime(), queue(), Grid{up_to(80), up_to(20), up_to(20)});
        expect_each_item_once(runtime(), queue(),
                              Grid{up_to(20), up_to(20), up_to(20)}.workgroup(up_to(10), up_to(10), up_to(10)));
    }
}

TEST_P(Contract, VisitsEachItemOfGridsBeyondAGpusLaunchLimitsOnce) {
    expect_each_item_once(runtime(), queue(), Grid{2, 131'072}.workgroup(2, 1));
    expect_each_item_once(runtime(), queue(), Grid{1, 2, 70'000}.workgroup(1, 1, 1));
    expect_each_item_once(runtime(), queue(), Grid{1, 1, 300});
}

TEST_P(Contract, IndexesBeyond32Bits) {
    const Index first = Index{1} << 32;
    AppendList<Index> last_items{runtime()};
    run(queue(), Grid{first + 3}.workgroup(1024), ListLastItemsByGroup{first}, appends(last_items));
    EXPECT_THAT(sorted(values_of(last_items)), ElementsAre(first, first + 1, first + 2));

    if (GetParam().devices != "cpu" && GetParam().devices != "gpu") return;  // Item by item, it takes a CPU seconds.
    last_items.clear();
    run(queue(), Grid{first + 3}, ListLastItems{first}, appends(last_items));
    EXPECT_THAT(sorted(values_of(last_items)), ElementsAre(first, first + 1, first + 2));
}

TEST_P(Contract, CompletesAnEmptyGrid) {
    Buffer<Index> untouched{runtime(), 10, 7};
    EXPECT_THAT(run(queue(), Grid{0}, VisitItems<1>{}, updates(untouched, each)).chunks(), ::testing::IsEmpty());
    run(queue(), Grid{5, 0}, VisitGroups<2>{}, writes(untouched, each)).wait();
    EXPECT_THAT(values_of(untouched), Each(7));
}

TEST_P(Contract, ReportsChunksThatCoverTheGridAndTheBodyThatRanEach) {
    const Index n = 200'000;
    Buffer<int> bodies{runtime(), n};
    const std::vector<ChunkRecord> chunks = run(queue(), Grid{n}, NameBody{}, updates(bodies, each)).chunks();

    std::vector<int> expected;
    std::set<DeviceId> used;
    for (const auto& [device, slices] : chunks) {
        const std::vector<DeviceInfo> devices = runtime().devices();
        const DeviceKind kind = std::ranges::find(devices, device, &DeviceInfo::id)->kind;
        const int accelerator_body = kind == DeviceKind::gpu ? NameBody::gpu_body : NameBody::portable_body;
        ASSERT_EQ(slices.first, std::ssize(expected));
        expected.resize(slices.last, kind == DeviceKind::cpu ? NameBody::cpu_body : accelerator_body);
        used.insert(device);
    }
    EXPECT_TRUE(values_of(bodies) == expected);
    if (GetParam().equal_shares) {
        EXPECT_EQ(used.size(), runtime().devices().size());
    }
}

TEST_P(Contract, KeepsAWholeBufferWriteOnOneDeviceWhereAtomicsHold) {
    const std::vector<int> values = random_values(30'000, 2);
    const Buffer<int> in{runtime(), values};
    for (const Placement placement : {Placement::mirrored, Placement::zero_copy}) {
        Buffer<Totals> out{runtime(), 1, Totals{0, 1000, -1000, 0, ~0U, 0, 0, 0, 0, 0}, placement};
        EXPECT_EQ(run(queue(), Grid{in.size()}, Accumulate{}, reads(in, each), updates(out)).chunks().size(), 1U);

        const Totals totals = out.read()[0];
        const int sum = std::reduce(values.begin(), values.end());
        EXPECT_EQ(totals.sum, sum);
        EXPECT_EQ(totals.least, std::ranges::min(values));
        EXPECT_EQ(totals.most, std::ranges::max(values));
        EXPECT_EQ(totals.bits_set, 0xfffffU);
        EXPECT_EQ(totals.bits_left, ~0xfffffU);
        EXPECT_EQ(totals.firsts, 1);
        EXPECT_EQ(totals.swapped_out + totals.swapped, sum);
        EXPECT_EQ(totals.half_count, 15'000);
    }
}

TEST_P(Contract, RunsALongChainAndManyIndependentKernels) {
    const Buffer<float> one{runtime(), 100, 1.0F};
    Buffer<float> chained{runtime(), 100};
    std::vector<Buffer<float>> independent;
    for (int step = 0; step < 600; ++step) {
        run(queue(), Grid{100}, Saxpy{2}, reads(one, each), updates(chained, each));
        independent.emplace_back(runtime(), 100);
        run(queue(), Grid{100}, Saxpy{static_cast<float>(step)}, reads(one, each), updates(independent.back(), each));
    }
    queue().wait();
    EXPECT_THAT(values_of(chained), Each(1200));
    for (int step = 0; step < 600; ++step) ASSERT_THAT(values_of(independent[step]), Each(step));
}

// A GPU launches the sequences that keep coming as graphs, whose nodes must then get each new argument and grid.
TEST_P(Contract, RepeatsSequencesOfBriefKernelsWithChangingArguments) {
    constexpr int size = 600;
    std::mt19937 random{7};
    std::vector<int> expected[] = {counting(size), counting(size, 5)};
    Buffer<int> buffers[] = {buffer_of({size}, expected[0]), buffer_of({size}, expected[1])};
    for (int round = 0; round < 60; ++round) {
        HostAccess<int> hold = buffers[0].write();  // The whole round is then launched in one turn.
        for (int step = 0; step < 24; ++step) {
            const auto items = static_cast<int>(size - random() % 3 * 100);
            const auto out = static_cast<int>(random() % 2);
            if (step % 5 == round % 3) {
                run(queue(), Grid{items / 8}, Iota{round}, writes(buffers[out], each));
                std::iota(expected[out].begin(), expected[out].begin() + items / 8, round);
                continue;
            }
            run(queue(), Grid{items}, Mix{0}, reads(buffers[1 - out], each), updates(buffers[out], each));
            for (int i = 0; i < items; ++i) expected[out][i] = (expected[out][i] * 3 + expected[1 - out][i]) % 10007;
        }
        hold.release();
        ASSERT_EQ(values_of(buffers[0]), expected[0]) << "round " << round;
    }
    EXPECT_EQ(values_of(buffers[1]), expected[1]);
}

TEST_P(Contract, RunsAKernelThatWasBriefAndSuddenlyIsNot) {
    const Buffer<int> ones{runtime(), 2000, 1};
    for (int round = 0; round < 10; ++round) {
        Buffer<int> sums{runtime(), 2000};
        for (int brief = 0; brief < 4; ++brief)
            run(queue(), Grid{500}, Mix{0}, reads(ones), updates(sums, each)).wait();
        std::ranges::fill(sums.overwrite(), 0);
        run(queue(), Grid{500}, Mix{2000}, reads(ones), updates(sums, each));
        ASSERT_EQ(std::ranges::count(values_of(sums), 2000), 500);
    }
}

TEST_P(Contract, MakesProgressWithNobodyWaiting) {
    Buffer<int> numbers{runtime(), 5000};
    Signal sum{-1};
    run(queue(), Grid{5000}, Iota{}, writes(numbers, each));
    queue().submit([&](View<const int> all) { sum.store(std::reduce(all.begin(), all.end())); }, reads(numbers));
    EXPECT_EQ(sum.wait(Condition::not_equal, -1), 4999 * 2500);
}

}  // namespace
}  // namespace tandem::test
