// Memory moves only the bytes that must move.

#include <tandem/devices/emulated/emulated_device.hpp>
#include <tandem/memory/memory.hpp>

#include <gtest/gtest.h>

#include <algorithm>

namespace tandem::detail {
namespace {

class Traffic : public ::testing::Test, private TrafficAccount {
protected:
    Traffic() { memory.add(*device); }
    ~Traffic() override {
        settle();
        memory.release(storage);
    }

    void settle() {
        while (!std::ranges::all_of(device->streams(), &Stream::idle)) device->poll();
    }

    Use use_on(DeviceId id, Range bytes, AccessMode mode) {
        Stream* stream = device->streams().back().get();
        Use use{&storage, bytes, mode};
        while (id == cpu_device ? !memory.take_on_host(use, *this)
                                : !memory.acquire({&use, 1}, {id, stream, stream, *this}))
            device->poll();
        if (id != cpu_device) memory.commit({&use, 1}, {});
        settle();
        return use;
    }

    Index missing_on(Space space) const { return storage.missing_bytes(storage.all(), space); }

    std::unique_ptr<Accelerator> device = make_emulated_device(1, {.capacity_bytes = 600});
    Memory memory;
    Storage storage{Layout{1000}, 1, Placement::automatic};
    Index copied_bytes = 0;

private:
    void charge(DeviceId /*device*/, Direction /*direction*/, Index bytes) override { copied_bytes += bytes; }
};

TEST_F(Traffic, DeviceScratchHasNoHostTwin) {
    use_on(1, {0, 500}, AccessMode::update);
    EXPECT_FALSE(storage.host);
}

TEST_F(Traffic, ADeviceGetsOnlyItsFootprintAndAWriteTakesOnlyItsOwnBytes) {
    use_on(cpu_device, {0, 1000}, AccessMode::overwrite);
    use_on(1, {100, 300}, AccessMode::read);
    EXPECT_EQ(missing_on(1), 800);
    EXPECT_EQ(memory.allocator().free_bytes(1), 400);

    use_on(1, {250, 300}, AccessMode::update);
    EXPECT_EQ(missing_on(host_space), 50);
    use_on(cpu_device, {0, 260}, AccessMode::read);
    EXPECT_EQ(missing_on(host_space), 40);
    EXPECT_EQ(copied_bytes, 210);
}

TEST_F(Traffic, AStaleCopyOnTheEmulatedDeviceIsPoisoned) {
    const Use on_device = use_on(1, {0, 10}, AccessMode::read);
    use_on(cpu_device, {5, 6}, AccessMode::overwrite);
    EXPECT_EQ(on_device.address[4], std::byte{0});
    EXPECT_EQ(on_device.address[5], std::byte{0xff});
}

TEST_F(Traffic, AFootprintTooLargeForTheDeviceIsServedZeroCopy) {
    EXPECT_EQ(use_on(1, {0, 700}, AccessMode::read).space, host_space);
    EXPECT_EQ(use_on(1, {0, 600}, AccessMode::read).space, 1);
}

}  // namespace
}  // namespace tandem::detail
