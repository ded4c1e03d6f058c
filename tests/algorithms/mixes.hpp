#pragma once

#include <support/devices.hpp>
#include <tandem/algorithms/subrange.hpp>
#include <tandem/runtime/queue.hpp>
#include <tandem/runtime/runtime.hpp>
#include <tandem/scheduler/policy.hpp>

#include <gmock/gmock.h>

#include <algorithm>
#include <optional>
#include <random>
#include <vector>

namespace tandem::test {

struct Mix {
    std::string devices;
    /// Every device gets an equal share of every dispatch, where the adaptive policy might leave some out.
    bool equal_shares = false;
    bool checked = false;
};

/// Values in the middle of a buffer, between margins that must not change.
template <class T>
class Framed {
public:
    Framed(Runtime& runtime, const std::vector<T>& values, Index margin)
        : buffer_(runtime, std::ssize(values) + 2 * margin), inner_{margin, margin + std::ssize(values)} {
        const HostAccess<T> all = buffer_.overwrite();
        std::ranges::fill(std::as_writable_bytes(all.span()), marker);
        std::ranges::copy(values, all.begin() + margin);
    }

    operator Subrange<T>() { return {buffer_, inner_}; }

    std::vector<T> values() const {
        const HostAccess<const T> all = buffer_.read();
        for (const std::span margin : {all.span().first(inner_.first), all.span().subspan(inner_.last)})
            EXPECT_EQ(std::ranges::count(std::as_bytes(margin), marker), margin.size_bytes()) << "a margin changed";
        return {all.begin() + inner_.first, all.begin() + inner_.last};
    }

private:
    static constexpr std::byte marker{0x5a};

    Buffer<T> buffer_;
    Range inner_;
};

/// Runs a test once for each device and mix of devices.
class Algorithms : public ::testing::TestWithParam<Mix> {
protected:
    void SetUp() override {
        SKIP_WITHOUT_DEVICES(GetParam().devices);
        runtime_.emplace(RuntimeOptions{.devices = GetParam().devices,
                                        .policy = GetParam().equal_shares ? fixed_ratio({}) : nullptr,
                                        .on_unobserved_failure = [](const std::string& text) { ADD_FAILURE() << text; },
                                        .checked = GetParam().checked});
        queue_.emplace(*runtime_);
    }

    Runtime& runtime() { return *runtime_; }
    Queue& queue() { return *queue_; }

    /// Calls `test(size)` for the sizes at which tiles, words and runs begin and end, and for some random ones.
    template <class Test>
    void for_sizes(Test test) {
        for (const Index size : {0, 1, 2, 63, 64, 4095, 4096, 4097, 32768, 49153, between(3, 4000),
                                 between(5000, 40'000), between(100'000, 200'000)}) {
            SCOPED_TRACE("size " + std::to_string(size));
            test(size);
            if (HasFailure()) return;
        }
    }

    int between(int least, int most) { return std::uniform_int_distribution{least, most}(random_); }

    template <class Make>
    auto generate(Index size, Make make) {
        std::vector<decltype(make())> values(size);
        std::ranges::generate(values, make);
        return values;
    }

    std::vector<int> integers(Index size, int least = -1'000'000, int most = 1'000'000) {
        return generate(size, [&] { return between(least, most); });
    }

    /// Half of the time it is the whole buffer.
    template <class T>
    Framed<T> framed(const std::vector<T>& values) {
        return {runtime(), values, between(0, 1) * between(1, 99)};
    }

private:
    /// `--gtest_random_seed=N` gives other data.
    std::mt19937 random_{static_cast<unsigned>(GTEST_FLAG_GET(random_seed))};
    std::optional<Runtime> runtime_;
    std::optional<Queue> queue_;
};

}  // namespace tandem::test
