#pragma once

// What the calling thread is in the middle of, and what it has still to do.
//
// A task that ends releases others, which may end at once; a launch lets the next be chained. None of this is done by
// recursion or under a lock: it goes on the thread's *agenda*, which the outermost call then works off.

#include <tandem/devices/binding.hpp>
#include <tandem/tasks/task.hpp>

namespace tandem::detail {

/// A piece of the runtime's own work. It is on one agenda at a time.
class Step {
public:
    virtual void perform() noexcept = 0;

protected:
    ~Step() = default;

private:
    friend class Agenda;

    Step* next_ = nullptr;
};

/// A thread that is about to look for a task to run. It is spared the ready lists for one that it releases itself.
class Taker {
public:
    virtual bool try_keep(Task& task) = 0;
    /// Gives that to other threads, since this one is going to be busy.
    virtual void let_go() = 0;

protected:
    ~Taker() = default;
};

/// Marks the calling thread as inside the user's code of a task.
class Frame {
public:
    explicit Frame(Task& of, const Binding* with_bindings = nullptr);
    ~Frame();
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;

    /// Null outside any task.
    static const Frame* innermost();

    Task& task;
    /// Those of a host task, while its body runs.
    const Binding* const bindings;
    const Frame* const outer;
    const int depth;

private:
    Taker* const outer_taker_;
};

/// The calling thread's.
class Agenda {
public:
    /// For `TaskOwner::advance`.
    static void add(Task& task);
    static void add(Step& step);
    /// For a step that may take long, and so goes after all others.
    static void add_slow(Step& step);

    static bool is_empty();
    /// Whether it has anything but slow steps.
    static bool has_quick_work();
    static bool is_running();
    /// Works it off, unless an outer call is doing so.
    static void run();

    static Taker* taker();

    /// Spans a loop that runs tasks, or waits: whatever an outer call is doing, the agenda is this loop's to run.
    class Scope {
    public:
        /// `taker` may be null.
        explicit Scope(Taker* taker);
        ~Scope();
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;

    private:
        Taker* const outer_taker_;
        const bool was_running_;
    };

private:
    struct Steps;
    struct OfThread;
    friend class Frame;

    static OfThread& of_thread();
};

}  // namespace tandem::detail
