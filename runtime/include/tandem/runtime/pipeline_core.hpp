#pragma once

// The part of a pipeline that does not depend on the types of its items.

#include <tandem/queues/range.hpp>
#include <tandem/runtime/stage_cut.hpp>

#include <exception>
#include <limits>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace tandem {

class Queue;
class Runtime;

/// What `push` does when as many items wait as may.
enum class WhenFull {
    block,
    /// Discard the item that has waited longest. For a source that cannot be held up, such as a camera.
    drop_oldest
};

/// How many items a pipeline may hold.
struct PipelineOptions {
    /// The most items that have been let into the stages and have not left yet. 0: two for each CPU thread, and two
    /// more.
    Index max_in_flight = 0;
    /// The most items that wait to be let in. At least 1.
    Index max_waiting = 1;
    WhenFull when_full = WhenFull::block;
};

/// What has become of a pipeline's items. `pushed` less the others is the number that it still holds.
struct PipelineCounts {
    Index pushed = 0;
    /// Given to the sink or popped, with a value or an error.
    Index delivered = 0;
    /// A stage returned an empty optional for them.
    Index filtered = 0;
    /// Discarded by `WhenFull::drop_oldest` or by `cancel`.
    Index dropped = 0;

    friend bool operator==(const PipelineCounts&, const PipelineCounts&) = default;
};

namespace detail {

/// Owns a value of any movable type, or nothing. Its user knows which type.
class AnyValue {
public:
    AnyValue() = default;

    template <class T>
    static AnyValue of(T&& value) {
        using Stored = std::remove_cvref_t<T>;
        AnyValue any;
        any.stored_ = {new Stored(std::forward<T>(value)), [](void* stored) { delete static_cast<Stored*>(stored); }};
        return any;
    }

    explicit operator bool() const { return stored_ != nullptr; }

    template <class T>
    T& as() const {
        return *static_cast<T*>(stored_.get());
    }

private:
    std::unique_ptr<void, void (*)(void*)> stored_{nullptr, nullptr};
};

/// An item between two stages. With neither a value nor an error, it has been filtered out.
struct Parcel {
    Index index = 0;
    AnyValue value = {};
    std::exception_ptr error = {};
};

/// What a stage is called with.
struct StageCall {
    /// The stage replaces the value.
    Parcel& parcel;
    /// Null unless the stage dispatches.
    Queue* queue;
    /// If the stage sets it, it is finished once the work on the queue has completed.
    CutRun& cut_run;
};

struct StageKind {
    static constexpr Index unlimited = std::numeric_limits<Index>::max();

    bool is_serial = false;
    bool dispatches = false;
    Index most_calls = unlimited;
};

class PipelineStage {
public:
    explicit PipelineStage(StageKind kind) : kind_(kind) {}
    virtual ~PipelineStage() = default;
    PipelineStage(const PipelineStage&) = delete;
    PipelineStage& operator=(const PipelineStage&) = delete;

    StageKind kind() const { return kind_; }
    virtual void run(const StageCall& call) = 0;

private:
    StageKind kind_;
};

struct PipelinePlan {
    Runtime* runtime = nullptr;
    PipelineOptions options = {};
    std::vector<std::unique_ptr<PipelineStage>> stages = {};
    /// Whether the last stage is a sink, which gets failed items too.
    bool has_sink = false;
};

/// An item that is still its pusher's, and is moved from only if the pipeline accepts it.
struct Offer {
    void* item;
    AnyValue (*take)(void* item);
};

enum class Patience { block, give_up };

class Flow;

/// Owns a running pipeline. `Pipeline` describes the members.
class PipelineCore {
public:
    explicit PipelineCore(PipelinePlan plan);
    ~PipelineCore();
    PipelineCore(PipelineCore&& other) noexcept = default;
    PipelineCore& operator=(PipelineCore other) noexcept;

    bool push(Offer offer, Patience patience);
    std::optional<Parcel> pop(Patience patience);
    void close();
    void cancel();
    void wait();
    PipelineCounts counts() const;

private:
    Flow& flow() const;

    std::shared_ptr<Flow> flow_;
};

}  // namespace detail
}  // namespace tandem
