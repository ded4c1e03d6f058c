#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

namespace tandem::cli {

/// A line on standard error that tells how far a run has come. It appears only on a terminal, and only once the run
/// has lasted a second. Destruction erases it. Any thread may call any member.
class ProgressBar {
public:
    explicit ProgressBar(std::size_t inputs);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    /// Counts one more picture or frame, by which so many inputs are done.
    void advance(std::size_t inputs_done);

    /// Calls `write`, which prints whole lines, with the bar out of their way.
    void print_above(const std::function<void()>& write);

private:
    using Clock = std::chrono::steady_clock;

    void keep_drawing(const std::stop_token& stop);
    std::string text() const;
    void show(std::string line);

    const std::size_t inputs_;
    const Clock::time_point start_ = Clock::now();

    std::mutex mutex_;
    std::size_t inputs_done_ = 0;
    std::size_t pictures_ = 0;
    /// Empty while nothing is on the screen.
    std::string shown_;

    /// Keeps the time moving while a single picture takes long.
    std::jthread drawer_;
};

}  // namespace tandem::cli
