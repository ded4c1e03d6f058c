#include <support/errors.hpp>
#include <tandem/queues/ring.hpp>

#include <thread>

namespace tandem {
namespace {

bool try_push(Ring& ring, std::uint64_t sequence, Index producer = 0) {
    const std::optional<std::uint64_t> index = ring.try_reserve();
    if (index) ring.publish(*index, {.type = PacketType::host_task, .grid = {producer}, .sequence = sequence});
    return index.has_value();
}

TEST(Packet, CarriesTheWholeGeometry) {
    const Grid grid = Grid{Index{1} << 40, 3, 5}.workgroup(256, 2, 2).scratch(1 << 30);
    Packet packet;
    packet.set_geometry(grid.geometry());
    const Geometry carried = packet.geometry();
    EXPECT_EQ(carried.grid.dimensions, 3);
    EXPECT_THAT(carried.grid.extents, ::testing::ElementsAre(Index{1} << 40, 3, 5));
    EXPECT_THAT(carried.workgroup, ::testing::ElementsAre(256, 2, 2));
    EXPECT_EQ(carried.scratch_bytes, 1 << 30);
}

TEST(Ring, IsFullUntilTheConsumerReleasesSlots) {
    Doorbell doorbell;
    Ring ring{2, doorbell};
    Packet packet;
    EXPECT_FALSE(ring.try_take(packet));
    EXPECT_TRUE(try_push(ring, 10) && try_push(ring, 11));
    EXPECT_FALSE(try_push(ring, 12));

    EXPECT_TRUE(ring.try_take(packet) && packet.sequence == 10);
    EXPECT_TRUE(ring.try_take(packet) && packet.sequence == 11);
    EXPECT_FALSE(ring.try_take(packet));
    EXPECT_FALSE(try_push(ring, 12));

    ring.release_below(1);
    EXPECT_TRUE(try_push(ring, 12));
    EXPECT_FALSE(try_push(ring, 13));
}

TEST(Ring, AnUnpublishedSlotHoldsUpThoseBehindIt) {
    Doorbell doorbell;
    Ring ring{4, doorbell};
    const std::uint64_t slow = ring.try_reserve().value();
    ASSERT_TRUE(try_push(ring, 2));
    Packet packet;
    EXPECT_TRUE(ring.has_untaken());
    EXPECT_FALSE(ring.try_take(packet));
    ring.publish(slow, {.type = PacketType::barrier_or, .barrier = true});
    EXPECT_TRUE(ring.try_take(packet) && packet.type == PacketType::barrier_or && packet.barrier);
}

TEST(Ring, RefusesMemoryThatIsTooSmallOrMisaligned) {
    Doorbell doorbell;
    std::vector<Packet> packets(16);
    const std::span<std::byte> memory = std::as_writable_bytes(std::span{packets});
    EXPECT_THROW_SAYING(Ring(16, doorbell, memory), UsageError, "needs 1152 bytes");
    EXPECT_THROW_SAYING(Ring(4, doorbell, memory.subspan(8)), UsageError, "aligned to 64");
    EXPECT_THROW_SAYING(Ring(0, doorbell), UsageError, "power of two");
}

// The consumer sleeps without a time-out, so a lost wake-up hangs the test.
TEST(Ring, DeliversEveryProducersPacketsOnceAndInOrder) {
    constexpr int producers = 6;
    constexpr std::uint64_t packets_each = 20'000;
    Doorbell doorbell;
    Ring ring{8, doorbell};
    std::vector<std::jthread> threads;
    threads.reserve(producers);
    for (int producer = 0; producer < producers; ++producer) {
        threads.emplace_back([&, producer] {
            for (std::uint64_t sequence = 0; sequence < packets_each; ++sequence) {
                while (!try_push(ring, sequence, producer)) std::this_thread::yield();
            }
        });
    }
    std::vector<std::uint64_t> next(producers);
    while (ring.take_index() < producers * packets_each) {
        if (Packet packet; ring.try_take(packet)) {
            EXPECT_EQ(packet.sequence, next.at(packet.grid[0])++);
            ring.release_below(ring.take_index());
        } else {
            doorbell.sleep(Doorbell::forever, [&] { return ring.has_untaken(); });
        }
    }
    EXPECT_THAT(next, ::testing::Each(packets_each));
}

}  // namespace
}  // namespace tandem
