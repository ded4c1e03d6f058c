#pragma once

#include <tandem/devices/kernel_code.hpp>
#include <tandem/queues/grid.hpp>
#include <tandem/queues/signal.hpp>
#include <tandem/runtime/access.hpp>
#include <tandem/runtime/event.hpp>
#include <tandem/runtime/submission.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace tandem {

class Runtime;

namespace detail {

template <class... Types>
struct TypeList {};

/// The kernel parameters that a task's arguments stand for: one for each access, none for an option.
template <class Found, class... Arguments>
struct ParametersOf {
    using Type = Found;
};
template <class... Found, class Parameter, class... Rest>
struct ParametersOf<TypeList<Found...>, Access<Parameter>, Rest...>
    : ParametersOf<TypeList<Found..., Parameter>, Rest...> {};
template <class Found, class Option, class... Rest>
struct ParametersOf<Found, Option, Rest...> : ParametersOf<Found, Rest...> {};

template <class Compiler, int Dimensions, class Kernel, class... Parameters>
const KernelCode* checked_kernel_code(TypeList<Parameters...> /*parameters*/) {
    static_assert(sizeof...(Parameters) <= max_accesses, "a task can have at most 32 accesses");
    constexpr bool fits =
        ItemKernel<Kernel, Dimensions, Parameters...> || GroupKernel<Kernel, Dimensions, Parameters...>;
    static_assert(
        fits,
        "a kernel needs a const operator() that takes Item<D> or Group<D>& for a grid of D dimensions, and "
        "then View<const T> for each reads, View<T> for each writes or updates, Appender<T> for each appends");
    if constexpr (fits) return &kernel_code<Compiler, Dimensions, Kernel, Parameters...>();
    return nullptr;
}

template <class Callable, class... Parameters>
const KernelCode* checked_host_task_code(TypeList<Parameters...> /*parameters*/) {
    static_assert(sizeof...(Parameters) <= max_accesses, "a task can have at most 32 accesses");
    constexpr bool fits = std::invocable<Callable&, Parameters&...> || std::invocable<Callable&>;
    static_assert(fits, "a host task takes either nothing, or a View or Appender for each of its accesses");
    if constexpr (fits) return &host_task_code<Callable, Parameters...>();
    return nullptr;
}

}  // namespace detail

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

struct QueueOptions {
    /// The packets that the ring holds: a power of two.
    std::size_t capacity = 1024;
    /// Where the ring lives, as `Ring` describes it. Empty: in memory of its own.
    std::span<std::byte> ring_memory = {};
};

/// A user-mode queue. Any thread may call any member, also from inside a task.
///
/// Tasks whose accesses conflict run in the order of their submission, across all the queues of a runtime. Other tasks
/// may overlap. Submitting does not block unless a barrier holds a full ring.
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
        using Parameters = typename detail::ParametersOf<detail::TypeList<>, Arguments...>::Type;
        detail::Submission submission = begin(PacketType::kernel_dispatch);
        submission.set_body(*detail::checked_kernel_code<Compiler, Dimensions, std::decay_t<Kernel>>(Parameters{}),
                            std::forward<Kernel>(kernel));
        submission.set_grid(grid.geometry(), grid.source());
        (arguments.apply(submission), ...);
        return submission.commit();
    }

    /// Runs `callable` once on a CPU thread. It takes either a view for each access, or nothing; it may also call
    /// `read` or `write` on a buffer, as far as its accesses allow.
    template <class Callable, class... Arguments>
    Event submit(Callable&& callable, const Arguments&... arguments) {
        using Parameters = typename detail::ParametersOf<detail::TypeList<>, Arguments...>::Type;
        detail::Submission submission = begin(PacketType::host_task);
        submission.set_body(*detail::checked_host_task_code<std::decay_t<Callable>>(Parameters{}),
                            std::forward<Callable>(callable));
        (arguments.apply(submission), ...);
        return submission.commit();
    }

    /// Holds all later work of this queue until each dependency has been met. If one failed, so does the barrier's
    /// event; the work behind it goes on, unless it names that event in `after` or needs data that was not written.
    Event barrier_and(const std::vector<Dependency>& dependencies);

    /// As `barrier_and`, until the first dependency has been met or has failed. Throws UsageError without any.
    Event barrier_or(const std::vector<Dependency>& dependencies);

    /// Waits, as `Event::wait` does, for all that was put on the queue. Then throws the first failure on it that has
    /// not been thrown to anyone yet. Throws at once inside one of this queue's own tasks.
    void wait();

private:
    detail::Submission begin(PacketType type);
    Event barrier(PacketType type, const std::vector<Dependency>& dependencies);
    detail::QueueState& state() const;

    std::shared_ptr<detail::Engine> engine_;
    detail::QueueState* state_ = nullptr;
};

}  // namespace tandem
