#pragma once

#include <support/errors.hpp>
#include <tandem/tandem.hpp>

#include <gmock/gmock.h>

#include <numeric>
#include <string>
#include <vector>

namespace tandem::test {

/// Every test runs with one thread, where a careless wait hangs, and with several.
class OnThreads : public ::testing::TestWithParam<int> {
protected:
    Runtime runtime{"cpu:threads=" + std::to_string(GetParam())};
};

/// Holds work back until it is opened. A task that waits for it gives up its thread.
class Gate {
public:
    explicit Gate(Runtime& runtime) : queue_(runtime), opened_(queue_.barrier_and({shut_})) {}
    ~Gate() { open(); }

    const Event& opened() const { return opened_; }
    void open() { shut_.store(0); }

private:
    Signal shut_{1};
    Queue queue_;
    Event opened_;
};

/// A stage that holds each item until `gate` opens, on no thread.
inline auto held_by(const Gate& gate) {
    return [&gate](int item, Queue& queue) {
        queue.barrier_and({gate.opened()});
        return item;
    };
}

/// A sink that adds each value to `values`.
inline auto collect(std::vector<int>& values) {
    return [&values](Outcome<int> outcome) { values.push_back(outcome.value()); };
}

inline std::vector<int> first_numbers(int count) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

}  // namespace tandem::test
