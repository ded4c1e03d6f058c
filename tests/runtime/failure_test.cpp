#include "contract.hpp"

#include <stdexcept>

namespace tandem::test {
namespace {

using ::testing::Each;

void fail_to_write(View<int> /*out*/) {
    throw std::domain_error("the disk is on fire");
}

TEST_P(Contract, AFailureSkipsWhatNeedsItsDataAndNothingElse) {
    Buffer<int> lost{runtime(), 100};
    Buffer<int> derived{runtime(), 100};
    Buffer<int> unrelated{runtime(), 100};
    const Event failed = queue().submit(fail_to_write, writes(lost), named("load"));
    const Event skipped = run(queue(), Grid{100}, Mix{}, reads(lost, each), updates(derived, each));
    const Event ordered = run_with(after(skipped), queue(), Grid{1}, Iota{}, writes(unrelated, Range{0, 1}));
    const Event fine = run(queue(), Grid{99}, Iota{1, 1}, writes(unrelated, Range{1, 100}));

    EXPECT_THROW(failed.wait(), std::domain_error);
    EXPECT_THROW_SAYING(skipped.wait(), Error, "Mix was skipped: host task load failed: the disk is on fire");
    EXPECT_THROW_SAYING(ordered.wait(), Error, "the disk is on fire");
    EXPECT_THROW_SAYING(derived.read(), Error, "the disk is on fire");
    fine.wait();
    EXPECT_EQ(unrelated.read({99, 100})[0], 99);
    queue().wait();
}

TEST_P(Contract, AFailureOutlastsItsTaskUntilTheDataIsOverwritten) {
    Buffer<int> data{runtime(), 100};
    Buffer<int> out{runtime(), 100};
    queue().submit(fail_to_write, writes(data));
    EXPECT_THROW(queue().wait(), std::domain_error);
    EXPECT_THROW_SAYING(run(queue(), Grid{100}, Mix{}, reads(data, each), writes(out, each)).wait(), Error, "on fire");
    EXPECT_THROW_SAYING(data.write(), Error, "on fire");

    run(queue(), Grid{60}, Iota{}, writes(data, each));
    EXPECT_EQ(data.read({0, 60})[59], 59);
    EXPECT_THROW_SAYING(data.read(), Error, "on fire");
    std::ranges::fill(data.overwrite({60, 100}), 1);
    EXPECT_EQ(data.read()[99], 1);
}

TEST_P(Contract, AFailedReaderDoesNotStopALaterWriter) {
    Buffer<float> x{runtime(), 100, 1.0F};
    Buffer<float> y{runtime(), 100, 1.0F};
    const Event reader = queue().submit([] { throw std::runtime_error("no"); }, reads(y));
    run(queue(), Grid{100}, Saxpy{1}, reads(x, each), updates(y, each));
    EXPECT_THAT(values_of(y), Each(2));
    EXPECT_THROW(reader.wait(), std::runtime_error);
}

TEST_P(Contract, ScratchMemoryThatADeviceLacksGoesElsewhereOrIsRefusedByName) {
    const Buffer<int> ones{runtime(), 64, 1};
    Buffer<int> sum{runtime(), 1};
    const Event event = run(queue(), Grid{64}.workgroup(64).scratch(1 << 20), GroupSums{}, reads(ones), writes(sum));
    if (runtime().devices().front().kind == DeviceKind::cpu) {
        EXPECT_EQ(sum.read()[0], 64);
    } else {
        EXPECT_THROW_SAYING(event.wait(), Error, "bytes of scratch memory, not 1048576");
    }
}

}  // namespace
}  // namespace tandem::test
