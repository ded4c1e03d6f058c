#pragma once

#include <tandem/runtime/pipeline_core.hpp>

#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace tandem {

/// What came of one item: the value that the last stage returned, or what a stage or its work threw.
template <class T>
class Outcome {
public:
    /// For Tandem's own classes.
    explicit Outcome(detail::Parcel parcel) : parcel_(std::move(parcel)) {}

    /// How many items were pushed before this one. Filtered and dropped items leave gaps.
    Index index() const { return parcel_.index; }

    bool has_value() const { return !parcel_.error; }
    /// Null if there is a value.
    const std::exception_ptr& error() const { return parcel_.error; }

    /// Rethrows the error if there is one.
    T& value() & { return checked_value(); }
    const T& value() const& { return checked_value(); }
    T value() && { return std::move(checked_value()); }

private:
    T& checked_value() const {
        if (parcel_.error) std::rethrow_exception(parcel_.error);
        return parcel_.value.template as<T>();
    }

    detail::Parcel parcel_;
};

/// Takes a stream of items through stages, several at a time, and gives their outcomes in the order of the input: to a
/// sink if `Output` is void, else to `pop`. `make_pipeline` builds one.
///
/// Stages run as tasks of the runtime. Any thread may call any member, also from inside a task. A call that blocks runs
/// the pipeline's stages meanwhile. It throws Error instead if it is inside one of those stages, or if it needs work
/// that `Event::wait` would refuse to wait for.
///
/// Destruction closes the pipeline, and waits until the sink has had every item. Without a sink, or if that wait could
/// never end, it cancels.
template <class Input, class Output = void>
class Pipeline {
public:
    /// For Tandem's own classes.
    explicit Pipeline(detail::PipelinePlan plan) : core_(std::move(plan)) {}

    /// Adds an item. If the pipeline is full, it blocks or drops a waiting item, as the options say. Returns false if
    /// the pipeline has been closed. Outcomes take up room until they are popped, so without a sink, a thread that
    /// blocks here needs another one to pop.
    bool push(Input item) { return core_.push(offer(item), detail::Patience::block); }

    /// Adds an item unless the pipeline is full or closed, in which case `item` is left as it was. Never drops one.
    [[nodiscard]] bool try_push(Input&& item) { return core_.push(offer(item), detail::Patience::give_up); }
    [[nodiscard]] bool try_push(const Input& item) { return try_push(Input(item)); }

    /// Blocks for the next outcome. Gives nothing once the pipeline is closed and empty.
    std::optional<Outcome<Output>> pop() { return next(detail::Patience::block); }

    /// The next outcome, if it is ready.
    std::optional<Outcome<Output>> try_pop() { return next(detail::Patience::give_up); }

    /// Ends the stream: pushes are refused, also those that are blocked. The items inside go on.
    void close() { core_.close(); }

    /// Closes the pipeline and drops its items. Stages and kernels that are under way run to their end. Never blocks.
    void cancel() { core_.cancel(); }

    /// Blocks until all items that were pushed before have left. If the sink has thrown, which cancels the pipeline,
    /// one call rethrows that; without any, it goes to the runtime's handler.
    void wait() { core_.wait(); }

    PipelineCounts counts() const { return core_.counts(); }

private:
    static detail::Offer offer(Input& item) {
        return {std::addressof(item),
                [](void* offered) { return detail::AnyValue::of(std::move(*static_cast<Input*>(offered))); }};
    }

    std::optional<Outcome<Output>> next(detail::Patience patience) {
        static_assert(!std::is_void_v<Output>, "a pipeline with a sink has nothing to pop");
        std::optional<detail::Parcel> parcel = core_.pop(patience);
        if (!parcel) return std::nullopt;
        return Outcome<Output>{std::move(*parcel)};
    }

    detail::PipelineCore core_;
};

}  // namespace tandem
