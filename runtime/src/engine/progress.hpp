#pragma once

#include <tandem/queues/signal.hpp>

#include <atomic>
#include <memory>

namespace tandem::detail {

/// How far a task has come. The levels only fall.
enum class Level : std::uint8_t {
    completed,
    /// A host turn has been granted, or a kernel that somebody asked about is all in one stream.
    under_way,
    pending,
};

/// A task's level. Any thread. Most tasks are never watched, and then a change is one store.
///
/// Both atomics are sequentially consistent: a watcher sets the flag and then reads the level, and a change sets the
/// level and then reads the flag, so one of them passes it on to the signal.
class Progress {
public:
    bool has_reached(Level level) const { return level_.load() <= level; }

    void reach(Level level) {
        level_.store(level);
        if (is_watched_.load()) signal_.store(static_cast<Signal::Value>(level));
    }

    /// Tells `watcher` when `level` has been reached, which may be now.
    void watch(Level level, const std::shared_ptr<Signal::Watcher>& watcher) const {
        is_watched_.store(true);
        signal_.watch(Condition::less, static_cast<Signal::Value>(level) + 1, watcher);
        if (const Level now = level_.load(); now <= level) signal_.store(static_cast<Signal::Value>(now));
    }

    /// Only while nobody else knows the task, so that these may be relaxed.
    void reset() {
        level_.store(Level::pending, std::memory_order_relaxed);
        if (!is_watched_.load(std::memory_order_relaxed)) return;
        is_watched_.store(false, std::memory_order_relaxed);
        signal_.store(static_cast<Signal::Value>(Level::pending));
    }

private:
    std::atomic<Level> level_{Level::pending};
    mutable std::atomic<bool> is_watched_{false};
    mutable Signal signal_{static_cast<Signal::Value>(Level::pending)};
};

}  // namespace tandem::detail
