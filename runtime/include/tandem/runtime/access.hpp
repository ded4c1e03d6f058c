#pragma once

// Accesses say what a task touches. They order it among other tasks, tell Tandem what to move, and become the
// parameters of its kernel, in the order given.

#include <tandem/devices/appender.hpp>
#include <tandem/devices/reduction.hpp>
#include <tandem/devices/view.hpp>
#include <tandem/memory/footprint.hpp>
#include <tandem/queues/error.hpp>
#include <tandem/runtime/append_list.hpp>
#include <tandem/runtime/buffer.hpp>
#include <tandem/runtime/submission.hpp>

namespace tandem {

/// One declared access, which the kernel receives as a `Parameter`. It refers to its buffer, so pass it on at once.
template <class Parameter>
struct Access {
    const detail::BufferHandle& buffer;
    AccessMode mode;
    Footprint footprint = whole;
    Index most_per_item = 0;

    void apply(detail::Submission& submission) const { submission.add_access(buffer, mode, footprint, most_per_item); }
};

template <class T, class Operation>
struct Access<Reducer<T, Operation>> {
    const detail::BufferHandle& buffer;
    detail::ReductionRule<T, Operation> rule;

    void apply(detail::Submission& submission) const { submission.add_reduction(buffer, detail::Reduction{rule}); }
};

template <class T>
Access<View<const T>> reads(const Buffer<T>& buffer, const Footprint& footprint = whole) {
    return {buffer.handle(), AccessMode::read, footprint};
}

template <class T>
Access<View<const T>> reads(const AppendList<T>& list, const Footprint& footprint = whole) {
    return {list.handle(), AccessMode::read, footprint};
}

/// The task sets elements of its footprint, and those that it leaves alone keep their values. It runs even if a failure
/// has left them without any, and makes all of them valid again.
template <class T>
Access<View<T>> writes(Buffer<T>& buffer, const Footprint& footprint = whole) {
    return {buffer.handle(), AccessMode::write, footprint};
}

/// As `writes`, with the promise to set every element of the footprint and to read none before. So the old values are
/// not fetched, and an element that is left out has any value. Checked mode holds the task to the promise.
template <class T>
Access<View<T>> overwrites(Buffer<T>& buffer, const Footprint& footprint = whole) {
    return {buffer.handle(), AccessMode::overwrite, footprint};
}

/// The task reads its footprint, and may set any of it.
template <class T>
Access<View<T>> updates(Buffer<T>& buffer, const Footprint& footprint = whole) {
    return {buffer.handle(), AccessMode::update, footprint};
}

template <class T>
Access<Appender<T>> appends(AppendList<T>& list) {
    return {list.handle(), AccessMode::append};
}

/// Sets the one element of `total` to all that the task adds to its Reducer, combined by `operation`, or to `identity`
/// if it adds nothing. The operation must be associative and commutative, and must not call into Tandem.
template <class T, class Operation>
Access<Reducer<T, Operation>> reduces(Buffer<T>& total, Operation operation, const std::type_identity_t<T>& identity) {
    return {total.handle(), {operation, identity}};
}

/// For `Sum`, `Minimum`, `Maximum`, or another operation with such an `identity<T>()`.
template <class T, class Operation = Sum>
Access<Reducer<T, Operation>> reduces(Buffer<T>& total, Operation operation = {}) {
    return reduces(total, operation, Operation::template identity<T>());
}

/// A promise that a dispatch appends no more than `per_item` elements for each of its items.
struct AppendBound {
    Index per_item;
};

inline AppendBound at_most(Index per_item) {
    if (per_item < 1) throw UsageError("at_most needs a bound of 1 or more");
    return {per_item};
}

/// With a bound the list cannot overflow, so work that reads it follows on the same GPU without a trip to the host.
/// Breaking the promise fails the dispatch.
template <class T>
Access<Appender<T>> appends(AppendList<T>& list, AppendBound bound) {
    return {list.handle(), AccessMode::append, whole, bound.per_item};
}

}  // namespace tandem
