#pragma once

// Options of one task. They may stand anywhere among its accesses, and are not passed to the kernel.

#include <tandem/queues/signal.hpp>
#include <tandem/runtime/submission.hpp>

#include <concepts>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace tandem {
namespace detail {

template <class T>
concept AnyEvent = std::same_as<std::remove_cvref_t<T>, Event>;
/// For a forwarding reference.
template <class Deduced, class T>
concept Temporary = std::same_as<Deduced, T>;

}  // namespace detail

/// What the functions below return. It may be kept for later tasks, for as long as the variables, spans and string
/// views that it was given live; temporaries are moved into it.
template <class Function>
struct TaskOption {
    Function apply;
};
template <class Function>
TaskOption(Function) -> TaskOption<Function>;

/// Start after these events, of any runtime. If one of them failed, the task is skipped.
template <detail::AnyEvent... Events>
auto after(Events&&... events) {
    return TaskOption{[kept = std::tuple<Events...>{std::forward<Events>(events)...}](detail::Submission& submission) {
        std::apply([&](const auto&... event) { (submission.add_dependency(event), ...); }, kept);
    }};
}

inline auto after(std::span<const Event> events) {
    return TaskOption{[=](detail::Submission& submission) {
        for (const Event& event : events) submission.add_dependency(event);
    }};
}

template <detail::Temporary<std::vector<Event>> Events>
auto after(Events&& events) {
    return TaskOption{[kept = std::forward<Events>(events)](detail::Submission& submission) {
        for (const Event& event : kept) submission.add_dependency(event);
    }};
}

/// The barrier bit: start after all earlier work of the queue has completed, well or not. Later work may overtake.
inline auto barrier_bit() {
    return TaskOption{[](detail::Submission& submission) { submission.set_barrier_bit(); }};
}

/// Subtract 1 from `signal` when the task has completed, well or not, unless the signal is gone by then.
inline auto decrements(Signal& signal) {
    return TaskOption{[&](detail::Submission& submission) { submission.set_completion(signal); }};
}

/// Use only these of the runtime's devices. The CPU may be named even if the runtime's list leaves it out.
inline auto on(DeviceSet devices) {
    return TaskOption{[=](detail::Submission& submission) { submission.set_devices(devices); }};
}

/// Share this dispatch by `policy`, not by the runtime's.
inline auto with_policy(std::shared_ptr<const Policy> policy) {
    return TaskOption{[policy = std::move(policy)](detail::Submission& submission) { submission.set_policy(policy); }};
}

/// How much work an item is, in any unit, for a kernel whose cost depends on its arguments. The default is 1,
/// and several hints multiply.
inline auto work(double per_item) {
    return TaskOption{[=](detail::Submission& submission) { submission.set_work(per_item); }};
}

/// Makes the reductions of a dispatch give the same bits in every run on the same machine. Devices round differently,
/// so it is not split: it runs on the first accelerator that it may use, or else on the CPU with any number of threads.
inline auto reproducible() {
    return TaskOption{[](detail::Submission& submission) { submission.set_reproducible(); }};
}

/// What messages call the task, in place of its type's name. The text is copied.
inline auto named(std::string_view name) {
    return TaskOption{[=](detail::Submission& submission) { submission.set_name(name); }};
}

template <detail::Temporary<std::string> Text>
auto named(Text&& name) {
    return TaskOption{[kept = std::forward<Text>(name)](detail::Submission& submission) { submission.set_name(kept); }};
}

}  // namespace tandem
