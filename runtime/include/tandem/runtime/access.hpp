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
    Footprint footprint = whole;

    void apply(detail::Submission& submission) const {
        submission.add_reduction(buffer, detail::Reduction{rule}, footprint);
    }
};

/// The task reads its footprint, and changes none of it.
template <class T>
Access<View<const T>> reads(const Buffer<T>& buffer, const Footprint& footprint = whole) {
    return {buffer.handle(), AccessMode::read, footprint};
}

template <class T>
Access<detail::PeriodicView<const T>> reads(const Buffer<T>& buffer, const PeriodicHalo& halo) {
    return {buffer.handle(), AccessMode::read, Footprint{halo.rule}};
}

template <class T>
Access<View<const T>> reads(const AppendList<T>& list, const Footprint& footprint = whole) {
    return {list.handle(), AccessMode::read, footprint};
}

/// The task sets elements of its footprint, and those that it leaves alone keep their values. It runs even if a failure
/// has left them without any, and makes all of them valid again.
template <detail::Element T>
Access<View<T>> writes(Buffer<T>& buffer, const Footprint& footprint = whole) {
    return {buffer.handle(), AccessMode::write, footprint};
}

/// As `writes`, with the promise to set every element of the footprint and to read none before. So the old values are
/// not fetched, and an element that is left out has any value. Checked mode holds the task to the promise.
template <detail::Element T>
Access<View<T>> overwrites(Buffer<T>& buffer, const Footprint& footprint = whole) {
    return {buffer.handle(), AccessMode::overwrite, footprint};
}

/// The task reads its footprint, and may set any of it.
template <detail::Element T>
Access<View<T>> updates(Buffer<T>& buffer, const Footprint& footprint = whole) {
    return {buffer.handle(), AccessMode::update, footprint};
}

/// The task adds elements to the list.
template <class T>
Access<Appender<T>> appends(AppendList<T>& list) {
    return {list.handle(), AccessMode::append};
}

/// Sets each element of `totals` to all that the task adds to it through its Reducer, combined by `operation`, or to
/// `identity` if it adds nothing. The operation must be associative and commutative, and must not call into Tandem.
template <detail::Element T, class Operation>
Access<Reducer<T, Operation>> reduces(Buffer<T>& totals, Operation operation, const std::type_identity_t<T>& identity) {
    return {totals.handle(), {operation, identity}};
}

/// For `Sum`, `Minimum`, `Maximum`, or another operation with such an `identity<T>()`.
template <detail::Element T, class Operation = Sum>
Access<Reducer<T, Operation>> reduces(Buffer<T>& totals, Operation operation = {}) {
    static_assert(!std::is_same_v<Operation, Box>, "the bins of a reduction are numbered, so name a Range of them");
    return reduces(totals, operation, Operation::template identity<T>());
}

/// The same two for only a range of the elements.
template <detail::Element T, class Operation>
Access<Reducer<T, Operation>> reduces(Buffer<T>& totals, Range bins, Operation operation,
                                      const std::type_identity_t<T>& identity) {
    return {totals.handle(), {operation, identity}, bins};
}
template <detail::Element T, class Operation = Sum>
Access<Reducer<T, Operation>> reduces(Buffer<T>& totals, Range bins, Operation operation = {}) {
    return reduces(totals, bins, operation, Operation::template identity<T>());
}

/// A promise that a dispatch appends no more than `per_item` elements for each of its items.
struct AppendBound {
    Index per_item;
};

/// Throws UsageError for a bound below 1.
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

/// Any number of accesses that stand as one among a task's, for inputs that are known only at run time. The task gets a
/// `ViewList<T>` for it. `T` is const for `reads`, and no halo may be periodic. It keeps its buffers alive, and may
/// serve any number of tasks.
template <class T>
class AccessList {
public:
    void add(const Access<View<T>>& access) {
        accesses_.push_back({access.buffer.state(), access.mode, access.footprint});
    }
    Index size() const { return static_cast<Index>(accesses_.size()); }
    void clear() { accesses_.clear(); }

    /// For Tandem's own classes.
    void apply(detail::Submission& submission) const { submission.add_accesses(accesses_); }

private:
    std::vector<detail::ListedAccess> accesses_;
};

}  // namespace tandem
