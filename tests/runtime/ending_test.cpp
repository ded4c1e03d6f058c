// Objects that end before the work that refers to them.

#include "kernels.hpp"
#include "values.hpp"

#include <support/errors.hpp>
#include <support/scratch_folder.hpp>

#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>

namespace tandem {
namespace {

TEST(Ending, AWrapLeavesAFailureForTheNextWaitAndWritesTheRestBack) {
    Runtime runtime{{.devices = "emulated", .on_warning = [](const std::string&) {}}};
    Queue queue{runtime};
    std::vector<int> memory(10, -1);
    {
        auto wrapped = Buffer<int>::wrap(runtime, memory);
        queue.dispatch(Grid{5}, test::Iota{}, writes(wrapped, each));
        queue.submit([] { throw std::runtime_error("no input"); }, updates(wrapped, Range{5, 10}));
    }
    EXPECT_THAT(memory, ::testing::ElementsAre(0, 1, 2, 3, 4, -1, -1, -1, -1, -1));
    EXPECT_THROW_SAYING(queue.wait(), std::runtime_error, "no input");
}

TEST(Ending, ASignalMayGoBeforeTheTaskThatDecrementsIt) {
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    Signal gate;
    queue.barrier_and({gate});
    // Its successor is in the same place.
    std::optional<Signal> signal{std::in_place, 5};
    const Event task = queue.submit([] {}, decrements(*signal));
    signal.emplace(5);
    gate.store(0);
    task.wait();
    EXPECT_EQ(signal->load(), 5);
}

TEST(Ending, CloseThrowsIfAFileCannotBeWritten) {
    const test::ScratchFolder folder;
    std::filesystem::create_directory(folder / "gone");
    std::vector<std::string> warnings;
    {
        Runtime runtime{{.devices = "cpu",
                         .on_warning = [&](const std::string& text) { warnings.push_back(text); },
                         .trace_file = folder / "gone" / "trace.json",
                         .cost_model_file = folder / "costs.json"}};
        Queue queue{runtime};
        EXPECT_THROW_SAYING(queue.submit([&] { runtime.close(); }).wait(), UsageError, "inside one of its own tasks");
        std::filesystem::remove(folder / "gone");
        EXPECT_THROW_SAYING(runtime.close(), Error, "trace.json");
        EXPECT_TRUE(std::filesystem::exists(folder / "costs.json"));
        EXPECT_THROW_SAYING(queue.submit([] {}), Error, "its runtime has ended");
    }
    EXPECT_THAT(warnings, ::testing::IsEmpty());
}

TEST(Ending, APipelineThatOutlivesItsRuntimeRefusesItems) {
    auto runtime = std::make_unique<Runtime>("cpu");
    auto pipeline = make_pipeline<int>(*runtime).parallel([](int value) { return value + 1; }).build();
    pipeline.push(1);
    runtime.reset();
    EXPECT_EQ(pipeline.pop()->value(), 2);
    EXPECT_THROW_SAYING(pipeline.push(2), Error, "its runtime has ended");
}

}  // namespace
}  // namespace tandem
