// Living with the application's own GPU code.

#include "native_kernels.hpp"
#include "values.hpp"

#include <support/devices.hpp>
#include <support/errors.hpp>
#include <tandem/devices/jpeg_engines.hpp>

#include <atomic>
#include <fstream>
#include <thread>

namespace tandem::test {
namespace {

constexpr Index size = 200'000;

class Native : public ::testing::Test {
protected:
    void SetUp() override {
        SKIP_WITHOUT_DEVICES("gpu0");
        runtime.emplace(RuntimeOptions{.devices = "cpu,gpu0", .policy = fixed_ratio({})});
        queue.emplace(*runtime);
    }

    std::optional<Runtime> runtime;
    std::optional<Queue> queue;
};

TEST_F(Native, ABodyGetsTheStreamAndItsChunkOfTheData) {
    Buffer<int> data{*runtime, counting(size)};
    Buffer<int> count{*runtime, 1};
    const Event done = double_natively(*queue, data, count);
    EXPECT_EQ(done.chunks().back().device, 1);
    EXPECT_EQ(done.chunks().front().device, 0);
    EXPECT_EQ(data.read()[size - 1], 2 * (size - 1));
    EXPECT_EQ(data.read()[1], 2);
    EXPECT_EQ(count.read()[0], size);
}

struct OnlyNative {
    void native(const NativeStream& /*stream*/, const Chunk& /*chunk*/) const { throw Error("no handle"); }
};

TEST_F(Native, ABodyThatThrowsFailsOnlyItsDispatch) {
    EXPECT_THROW_SAYING(queue->dispatch(Grid{1}, OnlyNative{}).wait(), Error, "no handle");
    EXPECT_TRUE(runtime->missing_devices().empty());
}

/// Decodes the bundled photo, of 512 x 600 pixels, over what a slow kernel has written.
struct DecodeLate {
    static constexpr Index width = 512;
    static constexpr Index plane_bytes = width * 608;

    JpegEngines* engines;
    const std::vector<std::uint8_t>* file;
    int amount;

    void native(const NativeStream& stream, View<int> samples) const {
        if (amount != 0) add_slowly(stream, samples, amount);
        auto* const luma = reinterpret_cast<std::uint8_t*>(samples.data());
        const JpegEngines::Picture picture{
            *file, {luma, luma + plane_bytes, luma + 2 * plane_bytes}, {width, width, width}};
        engines->decode(stream, {&picture, 1});
    }
};

TEST_F(Native, JpegEnginesDoNotOvertakeTheirStream) {
    std::unique_ptr<JpegEngines> engines;
    try {
        engines = JpegEngines::open(runtime->devices().back());
    } catch (const Error& error) {
        GTEST_SKIP() << error.what();
    }
    std::ifstream photo{TANDEM_SAMPLE_PHOTO, std::ios::binary};
    const std::vector<std::uint8_t> file{std::istreambuf_iterator{photo}, {}};
    Buffer<int> samples{*runtime, 3 * DecodeLate::plane_bytes / Index{sizeof(int)}};
    const auto last_pixels_after_adding = [&](int amount) {
        queue->submit(DecodeLate{engines.get(), &file, amount}, updates(samples));
        return samples.read()[DecodeLate::width * 600 / Index{sizeof(int)} - 1];
    };
    const int pixels = last_pixels_after_adding(0);
    EXPECT_NE(pixels, 0);
    for (int amount = 1; amount < 10; ++amount) EXPECT_EQ(last_pixels_after_adding(amount), pixels);
}

TEST_F(Native, WorkWaitsForTheApplicationsStreamAndTheReverse) {
    Buffer<int> shared{*runtime, size, Placement::zero_copy};
    Buffer<int> count{*runtime, 1};
    double_natively(*queue, shared, count);  // Pins the pages.
    int* const address = [&] {
        const HostAccess<int> all = shared.write();
        return all.data();
    }();
    const std::unique_ptr<OwnStream> own = OwnStream::make();
    int expected = 0;
    for (const DeviceSet devices : {DeviceSet{1}, DeviceSet{0}, DeviceSet{0, 1}, DeviceSet{1}}) {
        own->add_slowly(address, size, 3);
        const Event theirs = queue->follow_stream(own->handle(), 1);
        double_natively(*queue, shared, count, theirs, devices).hold_stream(own->handle());
        expected = (expected + 3) * 2;
    }
    own->add_slowly(address, size, 1);
    own->synchronize_device();
    EXPECT_EQ(values_of(shared), std::vector(size, expected + 1));
}

TEST_F(Native, ABusyResidentQueueLetsTheApplicationSynchroniseAndFree) {
    Queue fast{*runtime, {.resident = resident_increment()}};
    Buffer<int> data{*runtime, 1, Placement::mirrored};
    std::atomic<bool> is_over{false};
    const std::jthread application{[&] {
        for (int round = 0; round < 20; ++round) OwnStream::make()->synchronize_device();
        is_over = true;
    }};
    int dispatches = 0;
    for (; !is_over || dispatches < 100; ++dispatches) increment(fast, data).wait();
    EXPECT_EQ(data.read()[0], dispatches);
    EXPECT_GE(runtime->stats().back().resident_dispatches, dispatches - 1);
}

TEST_F(Native, AWholeRuntimeComesAndGoesWhileTheApplicationCapturesAGraph) {
    const auto use_tandem = [] {
        Runtime own{{.devices = "gpu0"}};
        Queue work{own};
        std::vector<int> memory(4 * size);
        {
            auto data = Buffer<int>::wrap(own, memory);
            for (int round = 0; round < 100; ++round) increment(work, data);
            EXPECT_NO_THROW(work.wait());
        }
        EXPECT_EQ(memory.back(), 100);
    };
    const std::unique_ptr<OwnStream> own = OwnStream::make();
    EXPECT_TRUE(own->capture([&] { std::jthread{use_tandem}; }));
    EXPECT_TRUE(own->capture(use_tandem));
}

TEST_F(Native, AStreamThatIsBeingCapturedIsRefusedAndUnharmed) {
    const std::unique_ptr<OwnStream> own = OwnStream::make();
    EXPECT_TRUE(
        own->capture([&] { EXPECT_THROW_SAYING(queue->follow_stream(own->handle(), 1), Error, "being captured"); }));
}

TEST_F(Native, ABodyThatWaitsForItsOwnRuntimeFailsInsteadOfHanging) {
    struct Reenter {
        Queue* queue;
        void native(const NativeStream& /*stream*/, const Chunk& /*chunk*/) const {
            queue->submit([] {}, barrier_bit()).wait();
        }
    };
    EXPECT_THROW_SAYING(queue->dispatch(Grid{1}, Reenter{&*queue}).wait(), UsageError, "cannot wait for a task");
}

TEST(NativeBodies, WaitForAGpuToStart) {
    SKIP_WITHOUT_DEVICES("gpu0");
    Runtime runtime{"all"};
    Queue queue{runtime};
    EXPECT_THROW_SAYING(queue.dispatch(Grid{1}, OnlyNative{}).wait(), Error, "no handle");
}

TEST(NativeBodies, NeedAGpu) {
    Runtime runtime{"cpu,emulated"};
    Queue queue{runtime};
    EXPECT_THROW_SAYING(queue.dispatch(Grid{1}, OnlyNative{}).wait(), Error, "cpu cannot run a native body");
    EXPECT_THROW_SAYING(queue.follow_stream(nullptr, 1), Error, "emulated0 has no native streams");
    EXPECT_THROW_SAYING(queue.follow_stream(nullptr, 0), UsageError, "no accelerator 0");

    Buffer<int> data{runtime, counting(size)};
    Buffer<int> count{runtime, 1};
    double_natively(queue, data, count).hold_stream(nullptr);
    EXPECT_EQ(data.read()[size - 1], 2 * (size - 1));
    EXPECT_EQ(count.read()[0], size);
}

}  // namespace
}  // namespace tandem::test
