#pragma once

namespace tandem::cli {

/// Makes Ctrl-C, a request to terminate, a hang-up and a closed pipe wait for what is `Uninterrupted`. The process
/// then ends by that signal, as a shell expects. The same signal a second time ends it at once.
void defer_interruptions();

/// Marks output that must be written whole or not at all. Once a signal is waiting, the constructor does not return.
/// Any number of threads may have one, but no thread may have two.
class Uninterrupted {
public:
    Uninterrupted();
    Uninterrupted(const Uninterrupted&) = delete;
    Uninterrupted& operator=(const Uninterrupted&) = delete;
    ~Uninterrupted();
};

}  // namespace tandem::cli
