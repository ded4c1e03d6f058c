#include "interruption.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace tandem::cli {
namespace {

// The handler sets the signal and then reads the count; a writer changes the count and then reads the signal. Both are
// sequentially consistent, so at least one side sees the other.
std::atomic<int> waiting_signal = 0;
std::atomic<int> writers = 0;
static_assert(std::atomic<int>::is_always_lock_free, "a signal handler may take no lock");

void on_signal(int signal) {
    waiting_signal = signal;
    if (writers == 0) std::raise(signal);
}

void stop_writing() {
    if (--writers == 0 && waiting_signal != 0) std::raise(waiting_signal);
}

}  // namespace

void defer_interruptions() {
    struct sigaction action {};
    action.sa_handler = on_signal;
    // The handler runs once, so raising the signal again ends the process. A write that it has cut short goes on.
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_NODEFER | SA_RESTART);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
        struct sigaction inherited {};
        sigaction(signal, nullptr, &inherited);
        // As under nohup, or in the background of a script.
        if (inherited.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
    }
}

Uninterrupted::Uninterrupted() {
    ++writers;
    if (waiting_signal == 0) return;
    stop_writing();
    // The last writer ends the process.
    while (true) pause();
}

Uninterrupted::~Uninterrupted() {
    stop_writing();
}

}  // namespace tandem::cli
