#pragma once

#include <support/errors.hpp>
#include <support/made_up_machine.hpp>
#include <tandem/tandem.hpp>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

namespace tandem::test {

/// Keeps all work on the CPU after the first dispatch, so that only a sensor can tell of the accelerator.
class Watcher final : public Policy {
public:
    const char* share(const Situation& situation, std::span<double> weights) const override {
        seconds = situation.candidates[1].alone_seconds.value_or(0);
        weights[seconds == 0 ? 1 : 0] = 1;
        return "";
    }
    bool rebalances() const override { return false; }

    mutable std::atomic<double> seconds = 0;
};

class OnMadeUpMachine : public ::testing::Test {
protected:
    OnMadeUpMachine() {
        for (const std::string& variable : machine.variables())
            setenv(name_of(variable).c_str(), variable.c_str() + variable.find('=') + 1, 1);
    }

    ~OnMadeUpMachine() override {
        for (const std::string& variable : machine.variables()) unsetenv(name_of(variable).c_str());
    }

    /// A dispatch of a few milliseconds.
    static void work(Queue& queue) {
        queue.dispatch(Grid{32}, [](Item<1>) { std::this_thread::sleep_for(std::chrono::microseconds{100}); }).wait();
    }

    /// Sensors and knobs are served by a thread of their own, so this works until `is_met` or the test's time-out.
    template <class Condition>
    static void work_until(Runtime& runtime, Condition is_met) {
        for (Queue queue{runtime}; !is_met();) work(queue);
    }

    WarningHandler keep_warnings() {
        return [this](const std::string& message) {
            const std::lock_guard lock{mutex_};
            warnings_ += message + '\n';
        };
    }

    std::string warnings() {
        const std::lock_guard lock{mutex_};
        return warnings_;
    }

    MadeUpMachine machine;

private:
    static std::string name_of(const std::string& variable) { return variable.substr(0, variable.find('=')); }

    std::mutex mutex_;
    std::string warnings_;
};

}  // namespace tandem::test
