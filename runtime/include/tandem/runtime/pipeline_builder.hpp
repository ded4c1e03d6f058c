#pragma once

#include <tandem/runtime/pipeline.hpp>
#include <tandem/runtime/queue.hpp>
#include <tandem/runtime/stage_cut.hpp>

#include <concepts>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace tandem {
namespace detail {

/// How what a stage returns becomes the next stage's item.
template <class Result>
struct StageResult {
    using Item = Result;
    static AnyValue pass_on(Result&& result) { return AnyValue::of(std::move(result)); }
};
template <class T>
struct StageResult<std::optional<T>> {
    using Item = T;
    static AnyValue pass_on(std::optional<T>&& result) {
        return result ? AnyValue::of(std::move(*result)) : AnyValue{};
    }
};

template <class Body>
class StageOf final : public PipelineStage {
public:
    StageOf(StageKind kind, Body body) : PipelineStage(kind), body_(std::move(body)) {}
    void run(const StageCall& call) override { body_(call); }

private:
    Body body_;
};

}  // namespace detail

/// A pipeline that takes `Input` and whose stages so far give `Current`. Each member uses the builder up.
///
/// A stage is a function that takes the item, as an rvalue, and returns the next stage's item. If it returns a
/// `std::optional`, an empty one filters the item out. If it throws, that is the item's outcome.
///
/// A stage may take a `Queue&` after the item. The queue is that item's alone, and valid until the stage returns. The
/// item moves on once all work on it has completed, and fails if some of that does. No thread waits meanwhile. Host
/// memory that the work uses outside of buffers must stay alive, as part of the returned item for example.
template <class Input, class Current>
class [[nodiscard]] PipelineBuilder {
public:
    /// For Tandem's own classes.
    explicit PipelineBuilder(detail::PipelinePlan plan) : plan_(std::move(plan)) {}

    /// Adds a stage that is called for several items at once, in any order. Beyond `most_calls` they wait without a
    /// thread, and the oldest goes next.
    template <class Function>
    auto parallel(Function function, Index most_calls = detail::StageKind::unlimited) && {
        constexpr bool fits = is_stage<const Function>;
        static_assert(fits, "a parallel stage needs a const operator() that takes the item, or the item and a Queue&");
        if constexpr (fits) return add_plain<const Function>({.most_calls = most_calls}, std::move(function));
    }

    /// Adds a stage that is called for one item at a time, in the order of the input, so it may keep state. The next
    /// call does not wait for the work that the last one put on its queue.
    template <class Function>
    auto serial(Function function) && {
        constexpr bool fits = is_stage<Function>;
        static_assert(fits, "a serial stage takes the item, or the item and a Queue&");
        if constexpr (fits) return add_plain<Function>({.is_serial = true}, std::move(function));
    }

    /// Adds a parallel stage that puts a cascade on its queue, cut where `stage_cut` says: `function` takes the item, a
    /// `Queue&` and what `CutRun::cut` gives. `work_of(item)` is the run's size. `stage_cut` must outlive the pipeline.
    template <class WorkOf, class Function>
    auto cascade(StageCut& stage_cut, WorkOf work_of, Function function) && {
        constexpr bool measures = std::is_invocable_r_v<double, const WorkOf&, const Current&>;
        constexpr bool fits = std::invocable<const Function&, Current, Queue&, std::optional<int>>;
        static_assert(measures, "a cascade's work function takes the item by const reference and returns a number");
        static_assert(fits,
                      "a cascade needs a const operator() that takes the item, a Queue& and a std::optional<int>");
        if constexpr (measures && fits) {
            return add({.dispatches = true}, [&stage_cut, work_of = std::move(work_of), function = std::move(function)](
                                                 Current& item, const detail::StageCall& call) {
                call.cut_run = stage_cut.begin(static_cast<double>(work_of(std::as_const(item))));
                return function(std::move(item), *call.queue, call.cut_run.cut());
            });
        }
    }

    /// Ends the pipeline in `sink`, which is called like a serial stage with each `Outcome<Current>`.
    /// Throws UsageError for options that are out of range.
    template <class Sink>
    Pipeline<Input> into(Sink sink) && {
        constexpr bool fits = std::invocable<Sink&, Outcome<Current>>;
        static_assert(fits, "a sink takes an Outcome<T>, where T is what the last stage returns");
        if constexpr (fits) {
            append({.is_serial = true}, [sink = std::move(sink)](const detail::StageCall& call) mutable {
                detail::Parcel& parcel = call.parcel;
                sink(Outcome<Current>{
                    detail::Parcel{parcel.index, std::move(parcel.value), std::exchange(parcel.error, nullptr)}});
            });
        }
        plan_.has_sink = true;
        return Pipeline<Input>{std::move(plan_)};
    }

    /// Ends the pipeline without a sink: its outcomes are popped. Throws as `into` does.
    Pipeline<Input, Current> build() && { return Pipeline<Input, Current>{std::move(plan_)}; }

private:
    template <class Function>
    static constexpr bool is_stage = std::invocable<Function&, Current> || std::invocable<Function&, Current, Queue&>;

    /// `Callee` is `Function`, const if calls may overlap.
    template <class Callee, class Function>
    auto add_plain(detail::StageKind kind, Function function) {
        kind.dispatches = !std::invocable<Callee&, Current>;
        if constexpr (std::invocable<Callee&, Current>) {
            return add(kind, [function = std::move(function)](Current& item, const auto&) mutable {
                return static_cast<Callee&>(function)(std::move(item));
            });
        } else {
            return add(kind, [function = std::move(function)](Current& item, const auto& call) mutable {
                return static_cast<Callee&>(function)(std::move(item), *call.queue);
            });
        }
    }

    template <class Step>
    auto add(detail::StageKind kind, Step step) {
        using Result = std::invoke_result_t<Step&, Current&, const detail::StageCall&>;
        constexpr bool returns_item = std::move_constructible<Result>;
        static_assert(returns_item, "a stage must return a movable item; end the pipeline with into() or build()");
        if constexpr (returns_item) {
            append(kind, [step = std::move(step)](const detail::StageCall& call) mutable {
                call.parcel.value = detail::StageResult<Result>::pass_on(step(call.parcel.value.as<Current>(), call));
            });
            return PipelineBuilder<Input, typename detail::StageResult<Result>::Item>{std::move(plan_)};
        }
    }

    template <class Body>
    void append(detail::StageKind kind, Body body) {
        std::unique_ptr<detail::PipelineStage> stage{new detail::StageOf<Body>{kind, std::move(body)}};
        plan_.stages.push_back(std::move(stage));
    }

    detail::PipelinePlan plan_;
};

/// Starts to build a pipeline that takes items of type `Input`.
template <std::move_constructible Input>
PipelineBuilder<Input, Input> make_pipeline(Runtime& runtime, const PipelineOptions& options = {}) {
    return PipelineBuilder<Input, Input>{{&runtime, options}};
}

}  // namespace tandem
