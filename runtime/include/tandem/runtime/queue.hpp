#pragma once

#include <tandem/queues/grid.hpp>
#include <tandem/queues/signal.hpp>
#include <tandem/runtime/event.hpp>
#include <tandem/runtime/queue_options.hpp>
#include <tandem/runtime/signature.hpp>
#include <tandem/runtime/submission.hpp>
#include <tandem/runtime/work_list.hpp>

#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace tandem {

class Graph;
class Runtime;

/// What a barrier can wait for: an event of any runtime, or a signal's being 0.
class Dependency {
public:
    Dependency(Event event) : event_(std::move(event)) {}
    /// If the signal is destroyed before it has been 0, the barrier fails.
    Dependency(const Signal& signal) : signal_(&signal) {}

    void apply(detail::Submission& submission) const {
        signal_ != nullptr ? submission.add_dependency(*signal_) : submission.add_dependency(event_);
    }

private:
    Event event_;
    const Signal* signal_ = nullptr;
};

/// A user-mode queue. Any thread may call any member, also from inside a task.
///
/// Tasks whose accesses conflict run in the order of their submission, across all the queues of a runtime. Other tasks
/// may overlap. A thread that is more than 65,536 tasks ahead of its queue is slowed down, but never blocked for good.
class Queue {
public:
    explicit Queue(Runtime& runtime, const QueueOptions& options = {});

    /// Waits for the queue's work, unless `wait` would throw for being unable to. Failures go to the runtime's handler.
    ~Queue();
    Queue(Queue&& other) noexcept;
    Queue& operator=(Queue other) noexcept;

    /// Runs a copy of `kernel` over `grid`. `arguments` are accesses and task options.
    /// Throws UsageError if the grid is out of range or a footprint does not fit its buffer.
    template <class Compiler = detail::ThisCompiler, int Dimensions, class Kernel, class... Arguments>
    Event dispatch(const Grid<Dimensions>& grid, Kernel&& kernel, const Arguments&... arguments) {
        using Parameters = detail::ParameterList<Arguments...>;
        detail::Submission submission = begin(PacketType::kernel_dispatch, Parameters::size);
        submission.set_grid(detail::geometry_of(grid, kernel), grid.source());
        submission.set_body(*detail::checked_kernel_code<Compiler, Dimensions, std::decay_t<Kernel>>(Parameters{}),
                            std::forward<Kernel>(kernel));
        (arguments.apply(submission), ...);
        return submission.commit();
    }

    /// Runs `callable` once on a CPU thread. It takes either a view for each access, or nothing; it may also call
    /// `read` or `write` on a buffer, as far as its accesses allow.
    ///
    /// An object with a `cpu` or a `native` body is a LibraryTask, which runs on the device that the scheduler chooses.
    template <class Callable, class... Arguments>
    Event submit(Callable&& callable, const Arguments&... arguments) {
        using Parameters = detail::ParameterList<Arguments...>;
        using Submitted = detail::Submitted<std::decay_t<Callable>, Parameters>;
        detail::Submission submission = begin(Submitted::type, Parameters::size);
        submission.set_body(*Submitted::code(), std::forward<Callable>(callable));
        if constexpr (Submitted::is_library_task) submission.set_single_call();
        (arguments.apply(submission), ...);
        return submission.commit();
    }

    /// Runs `kernel` for each element of `list`, and for each that it adds in turn, until the list is empty. The kernel
    /// takes `const T& element, Appender<T> more` and then a parameter for each access; one that takes a `Group<1>&`
    /// before those gets a workgroup for each element. Footprints must be whole or a range.
    ///
    /// It is one task. The work goes in rounds, and an element sees all that the rounds before its own wrote.
    template <class Compiler = detail::ThisCompiler, class T, class Kernel, class... Arguments>
    Event drain(AppendList<T>& list, const DrainOptions& options, Kernel&& kernel, const Arguments&... arguments) {
        using Draining = detail::Draining<std::decay_t<Kernel>, T, detail::ParameterList<Arguments...>>;
        detail::Submission submission = begin(PacketType::kernel_dispatch);
        submission.set_body(Draining::template code<Compiler>(),
                            typename Draining::Adapter{std::forward<Kernel>(kernel)});
        submission.set_work_list(list.handle(), options.workgroup_size, options.scratch_bytes, options.at_most);
        (arguments.apply(submission), ...);
        return submission.commit();
    }

    /// Submits the tasks of `graph`, to start after the given events. The event stands for all of them.
    Event replay(Graph& graph, std::span<const Event> after = {});

    /// An event for the work that is now in one of the application's own streams, such as a cudaStream_t, of the GPU
    /// `device`. Kernels on that GPU follow it without a trip to the host. Throws Error if that is no working GPU.
    Event follow_stream(void* stream, DeviceId device);

    /// Cancels each task on the queue, as `Event::cancel` does.
    void cancel();

    /// Holds all later work of this queue until each dependency has been met. If one failed, so does the barrier's
    /// event; the work behind it goes on, unless it names that event in `after` or needs data that was not written.
    Event barrier_and(const std::vector<Dependency>& dependencies);

    /// As `barrier_and`, until the first dependency has been met or has failed. Throws UsageError without any.
    Event barrier_or(const std::vector<Dependency>& dependencies);

    /// Waits, as `Event::wait` does, for all that was put on the queue. Then throws the first failure on it that has
    /// not been thrown to anyone yet. Throws at once inside one of this queue's own tasks.
    void wait();

    /// For Tandem's own classes.
    detail::Submission begin(PacketType type, std::size_t accesses = 0);

private:
    friend class detail::BufferHandle;

    Event barrier(PacketType type, const std::vector<Dependency>& dependencies);
    detail::TaskQueue& state() const;

    /// With a count of its own, which each event shares, so that threads with separate queues share no cache line.
    std::shared_ptr<detail::Engine> engine_;
    detail::TaskQueue* state_ = nullptr;
};

}  // namespace tandem
