// What only a whole process can show. Each case runs in a new one.

#include "process_kernels.hpp"

#include <oneapi/tbb/global_control.h>
#include <sys/wait.h>
#include <unistd.h>
#include <support/devices.hpp>
#include <support/errors.hpp>

#include <chrono>
#include <cstdio>
#include <ctime>
#include <optional>
#include <thread>

namespace tandem::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ExitedWithCode;

class Process : public ::testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        GTEST_FLAG_SET(death_test_style, "threadsafe");
        SKIP_WITHOUT_DEVICES(GetParam());
    }

    static RuntimeOptions options() { return {.devices = GetParam(), .policy = fixed_ratio({1, 1})}; }

    /// The case ends the process with 0, and writes exactly `errors`.
    template <class Case>
    static void expect_clean_end(Case run, const std::string& errors = "") {
        const auto in_new_process = [&] {
            run();
            std::exit(HasFailure() ? 1 : 0);
        };
        EXPECT_EXIT(in_new_process(), ExitedWithCode(0), ::testing::Eq(errors));
    }
};

void keep_busy(Queue& queue, Buffer<int>& data) {
    for (int round = 0; round < 200; ++round) increment(queue, data);
}

TEST_P(Process, EndsWithAStaticBufferThatOutlivesItsRuntime) {
    expect_clean_end([] {
        static Buffer<int> data;
        static Event event;
        Runtime runtime{options()};
        Queue queue{runtime};
        data = {runtime, 100'000};
        event = increment(queue, data);
    });
}

TEST_P(Process, FinishesThePendingWorkOfAStaticRuntime) {
    expect_clean_end(
        [] {
            static Runtime runtime{options()};
            static Queue queue{runtime};
            static Buffer<int> data{runtime, 100'000};
            keep_busy(queue, data);
            queue.submit([](View<const int> values) { std::fprintf(stderr, "%d", values[99'999]); }, reads(data));
        },
        "200");
}

/// Constructed before anything in the library, so it ends after the GPU driver and the kernels' code.
struct EarlyGlobals {
    std::optional<Runtime> runtime;
    std::optional<Queue> queue;
    Buffer<int> data;

    ~EarlyGlobals() {
        if (runtime) std::fprintf(stderr, "%d", data.read()[99'999]);
    }
} early_globals;

TEST_P(Process, KeepsThePendingWorkAndTheDataOfARuntimeThatEndsAfterTheDriver) {
    expect_clean_end(
        [] {
            auto& [runtime, queue, data] = early_globals;
            queue.emplace(runtime.emplace(options()));
            data = {*runtime, 100'000};
            keep_busy(*queue, data);
        },
        "200");
}

TEST_P(Process, ExitsThoughAKernelOfALeakedRuntimeCanNeverStart) {
    expect_clean_end([] {
        static auto& runtime = *new Runtime{options()};
        static auto& queue = *new Queue{runtime};
        static auto& data = *new Buffer<int>{runtime, 100};
        static const auto& never = *new Signal;
        queue.barrier_and({never});
        increment(queue, data);
    });
}

/// Constructed before anything in the library.
struct LastWords {
    std::optional<Runtime> runtime;

    ~LastWords() {
        if (!runtime) return;
        Queue queue{*runtime};
        std::fputs(queue.submit([] {}).wait_for(60s) ? "ran" : "stuck", stderr);
    }
} last_words;

TEST_P(Process, HasWorkersForTheDestructorOfAGlobalObject) {
    expect_clean_end(
        [] {
            last_words.runtime.emplace(options());
            std::this_thread::sleep_for(20ms);
        },
        "ran");
}

TEST_P(Process, ExitsWhileARuntimeThatIsNeverDestroyedIsAtWork) {
    expect_clean_end([] {
        Runtime runtime{{.devices = GetParam(), .on_unobserved_failure = [](const std::string&) {}}};
        Queue queue{runtime};
        Buffer<int> data{runtime, 100'000};
        increment(queue, data).wait();
        keep_busy(queue, data);
        std::exit(0);
    });
}

TEST_P(Process, ExitsFromInsideATask) {
    expect_clean_end([] {
        // oneTBB itself crashes if one of its threads calls exit(), so it gets none.
        const tbb::global_control one_thread{tbb::global_control::max_allowed_parallelism, 1};
        static Runtime runtime{options()};
        static Queue queue{runtime};
        static Buffer<int> data{runtime, 100};
        queue.submit([] { std::exit(0); }, writes(data));
        std::this_thread::sleep_for(100s);
        ADD_FAILURE() << "it has not ended";
    });
}

TEST_P(Process, GoesOnIfATaskWasTheLastOwnerOfItsRuntime) {
    expect_clean_end([] {
        auto runtime = std::make_shared<Runtime>(options());
        Queue queue{*runtime};
        Signal gate{1};
        queue.barrier_and({gate});
        const Event event = queue.submit([runtime = std::move(runtime)] {});
        gate.store(0);
        event.wait();
    });
}

TEST_P(Process, FinishesThePendingWorkOfARuntimeThatATaskDestroyed) {
    expect_clean_end(
        [] {
            auto runtime = std::make_shared<Runtime>(options());
            Queue queue{*runtime};
            Signal gate{1};
            queue.barrier_and({gate});
            const Event destroyed = queue.submit([runtime = std::move(runtime)] {});
            queue.barrier_and({destroyed});
            Signal exiting{1};
            queue.submit([&] {
                exiting.wait(Condition::equal, 0);
                std::this_thread::sleep_for(100ms);
                std::fputs("ran", stderr);
            });
            gate.store(0);
            destroyed.wait();
            exiting.store(0);
            std::exit(0);  // Before the queue's destructor can wait.
        },
        "ran");
}

TEST_P(Process, UsesUnderOnePercentOfACoreWhileItsRuntimeIsIdle) {
    Runtime runtime{options()};
    Queue queue{runtime};
    Buffer<int> data{runtime, 100'000};
    keep_busy(queue, data);
    queue.wait();
    std::this_thread::sleep_for(300ms);
    // Time on the CPU, which other processes do not add to.
    const std::clock_t start = std::clock();
    std::this_thread::sleep_for(1s);
    EXPECT_LT(std::clock() - start, CLOCKS_PER_SEC / 100);
}

/// All that a child may inherit, with work under way.
struct Estate {
    explicit Estate(const RuntimeOptions& options) : runtime(options) {
        graph.submit([] {}, reads(data));
        queue.replay(graph);
        keep_busy(queue, data);
        queue.barrier_and({gate});
        pending = increment(queue, data);
    }

    Runtime runtime;
    int memory = 0;
    Signal gate{1};
    Queue queue{runtime};
    Buffer<int> data{runtime, 100'000};
    Buffer<int> wrapped = Buffer<int>::wrap(runtime, &memory, 1);
    HostAccess<int> held = wrapped.write();
    Graph graph{runtime};
    ZeroCopyResource resource{runtime};
    std::pmr::vector<int> numbers{1000, &resource};
    Pipeline<int, int> pipeline = make_pipeline<int>(runtime).parallel([](int item) { return item; }).build();
    Event pending;
};

void live_as_child(std::optional<Estate>& estate) {
    constexpr const char* cause = "after fork";
    EXPECT_THROW_SAYING(increment(estate->queue, estate->data), Error, cause);
    EXPECT_THROW_SAYING(estate->queue.wait(), Error, cause);
    EXPECT_THROW_SAYING(estate->queue.replay(estate->graph), Error, cause);
    EXPECT_THROW_SAYING(estate->pending.wait(), Error, cause);
    EXPECT_THROW_SAYING(static_cast<void>(estate->pending.wait_for(100s)), Error, cause);
    EXPECT_THROW_SAYING(estate->data.read(), Error, cause);
    EXPECT_THROW_SAYING(estate->runtime.devices(), Error, cause);
    EXPECT_THROW_SAYING(estate->runtime.power(), Error, cause);
    EXPECT_THROW_SAYING(estate->pipeline.pop(), Error, cause);
    estate.reset();

    Runtime own;
    Queue queue{own};
    Buffer<int> data{own, 100'000};
    keep_busy(queue, data);
    EXPECT_TRUE(increment(queue, data).wait_for(100s));  // That runs no work, so threads of the child's own must.
    EXPECT_EQ(data.read()[99'999], 201);
}

TEST_P(Process, ForksAChildThatIsRefusedItsParentsRuntimeAndCanMakeOne) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
    GTEST_SKIP() << "the sanitizers do not allow threads after a fork";
#endif
    for (int round = 0; round < 5; ++round) {
        std::optional<Estate> estate{options()};
        const pid_t child = fork();
        if (child == 0) {
            live_as_child(estate);
            std::fflush(stdout);
            _exit(HasFailure() ? 1 : 0);
        }
        int status = -1;
        waitpid(child, &status, 0);
        EXPECT_EQ(status, 0);
        estate->gate.store(0);
        EXPECT_EQ(estate->data.read()[99'999], 201);
    }
}

TEST_P(Process, OutlivesAKernelThatFaults) {
    if (GetParam() == "cpu") GTEST_SKIP() << "a fault on the CPU is the process's own";
    expect_clean_end([] {
        Runtime runtime{options()};
        Queue queue{runtime};
        Buffer<int> only_there{runtime, 1000, Placement::mirrored};
        Buffer<int> other{runtime, 1000};
        increment(queue, only_there, {1}).wait();
        EXPECT_THROW_SAYING(fault(queue, 1).wait(), Error, "was lost");
        EXPECT_THROW_SAYING(only_there.read(), Error, "was lost");
        increment(queue, other);
        EXPECT_EQ(other.read()[999], 1);
        EXPECT_EQ(runtime.missing_devices().size(), 1);
    });
}

INSTANTIATE_TEST_SUITE_P(On, Process, ::testing::Values("cpu", "cpu,emulated", "cpu,gpu0"),
                         [](const auto& instance) { return as_test_name(instance.param); });

}  // namespace
}  // namespace tandem::test
