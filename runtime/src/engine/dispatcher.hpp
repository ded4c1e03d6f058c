#pragma once

#include <atomic>
#include <thread>

namespace tandem::detail {

class Engine;

/// The thread that takes the engine's turns when nobody else does, so that work progresses with nobody waiting. It runs
/// no task, so a long one never holds up a GPU, and it sleeps whenever it can.
class Dispatcher {
public:
    explicit Dispatcher(Engine& engine) : engine_(engine), thread_([this] { run(); }) {}
    ~Dispatcher();
    Dispatcher(const Dispatcher&) = delete;
    Dispatcher& operator=(const Dispatcher&) = delete;

private:
    void run();

    Engine& engine_;
    /// Relaxed: the doorbell's lock orders it before the wake-up.
    std::atomic<bool> stopping_{false};
    std::thread thread_;
};

}  // namespace tandem::detail
