#include "progress_bar.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

namespace tandem::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto first_delay = 1000ms;
constexpr auto redraw_period = 200ms;
constexpr std::size_t bar_columns = 20;

bool has_terminal() {
    const char* const kind = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view{kind} != "dumb");
}

std::size_t terminal_columns() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// Such as 2:05.
std::string minutes_text(double seconds) {
    const long whole = std::lround(seconds);
    return std::to_string(whole / 60) + (whole % 60 < 10 ? ":0" : ":") + std::to_string(whole % 60);
}

}  // namespace

ProgressBar::ProgressBar(std::size_t inputs) : inputs_(inputs) {
    if (has_terminal()) drawer_ = std::jthread{[this](const std::stop_token& stop) { keep_drawing(stop); }};
}

ProgressBar::~ProgressBar() {
    drawer_ = {};
    show("");
}

void ProgressBar::advance(std::size_t inputs_done) {
    const std::lock_guard lock{mutex_};
    inputs_done_ = inputs_done;
    ++pictures_;
}

void ProgressBar::print_above(const std::function<void()>& write) {
    const std::lock_guard lock{mutex_};
    const std::string line = shown_;
    show("");
    write();
    show(line);
}

void ProgressBar::keep_drawing(const std::stop_token& stop) {
    std::condition_variable_any stop_request;
    std::unique_lock lock{mutex_};
    const auto is_stopped = [&] { return stop.stop_requested(); };
    for (auto delay = first_delay; !stop_request.wait_for(lock, stop, delay, is_stopped); delay = redraw_period) {
        // A line that wraps could not be erased.
        show(text().substr(0, terminal_columns() - 1));
    }
}

std::string ProgressBar::text() const {
    const double seconds = std::chrono::duration<double>{Clock::now() - start_}.count();
    std::string line;
    // A single input, such as a video from a pipe, has no known length.
    if (inputs_ > 1) {
        const std::size_t filled = bar_columns * inputs_done_ / inputs_;
        line = '[' + std::string(filled, '#') + std::string(bar_columns - filled, '.') + "] " +
               std::to_string(inputs_done_) + '/' + std::to_string(inputs_) + " files, ";
    }
    line += std::to_string(pictures_) + " done in " + minutes_text(seconds);
    if (inputs_done_ > 0) line += ", " + minutes_text(seconds * (inputs_ - inputs_done_) / inputs_done_) + " left";
    return line;
}

void ProgressBar::show(std::string line) {
    if (line == shown_) return;
    // Back to the margin, and then erase what a longer line has left.
    std::fprintf(stderr, "\r%s\033[K", line.c_str());
    shown_ = std::move(line);
}

}  // namespace tandem::cli
