#pragma once

#include <tandem/runtime/signature.hpp>
#include <tandem/runtime/task_options.hpp>

#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

namespace tandem {

class Runtime;

namespace detail {
class GraphState;
}

/// A task in a graph. Any node converts to this, for keeping nodes of several types together.
class GraphNode {
public:
    /// Of no graph.
    GraphNode() = default;

private:
    friend class detail::GraphState;

    const detail::GraphState* graph_ = nullptr;
    int index_ = 0;
};

/// A node that knows the type of its kernel or callable.
template <class Body>
struct GraphNodeOf : GraphNode {};

/// For a task that is being recorded: start after these earlier nodes of the same graph.
template <std::derived_from<GraphNode>... Nodes>
auto after(const GraphNode& node, const Nodes&... more) {
    return TaskOption{[=](detail::Submission& submission) {
        submission.add_dependency(node);
        (submission.add_dependency(more), ...);
    }};
}

inline auto after(std::span<const GraphNode> nodes) {
    return TaskOption{[=](detail::Submission& submission) {
        for (const GraphNode& node : nodes) submission.add_dependency(node);
    }};
}

/// Tasks that are recorded once, and that `Queue::replay` submits any number of times. One thread at a time.
///
/// Kernels that follow each other and can run only on one GPU become one graph of its driver, which starts, succeeds
/// and fails as one task. Each other node is a task of its own.
///
/// The graph keeps its buffers alive. Changing or destroying it does not wait, and does not affect earlier replays.
class Graph {
public:
    explicit Graph(Runtime& runtime);
    ~Graph();
    Graph(Graph&& other) noexcept;
    Graph& operator=(Graph&& other) noexcept;

    /// These two record what `Queue`'s would submit. A task cannot name an event or a signal, nor set the barrier bit.
    /// A footprint function must give the same in every replay.
    template <class Compiler = detail::ThisCompiler, int Dimensions, class Kernel, class... Arguments>
    GraphNodeOf<std::decay_t<Kernel>> dispatch(const Grid<Dimensions>& grid, Kernel&& kernel,
                                               const Arguments&... arguments) {
        using Stored = std::decay_t<Kernel>;
        detail::Submission submission = begin(PacketType::kernel_dispatch);
        submission.set_grid(detail::geometry_of(grid, kernel), grid.source());
        submission.share_body(
            *detail::checked_kernel_code<Compiler, Dimensions, Stored>(detail::ParameterList<Arguments...>{}),
            std::make_shared<Stored>(std::forward<Kernel>(kernel)));
        (arguments.apply(submission), ...);
        return {add(submission)};
    }

    /// The one copy of `callable` serves all replays. They take turns at host tasks that were recorded in a row.
    template <class Callable, class... Arguments>
    GraphNodeOf<std::decay_t<Callable>> submit(Callable&& callable, const Arguments&... arguments) {
        using Stored = std::decay_t<Callable>;
        using Submitted = detail::Submitted<Stored, detail::ParameterList<Arguments...>>;
        detail::Submission submission = begin(Submitted::type);
        submission.share_body(*Submitted::code(), std::make_shared<Stored>(std::forward<Callable>(callable)));
        if constexpr (Submitted::is_library_task) submission.set_single_call();
        (arguments.apply(submission), ...);
        return {add(submission)};
    }

    /// Records `list.clear()`.
    template <class T>
    void clear(AppendList<T>& list) {
        add_clearing(list.handle());
    }

    /// Gives a node new arguments: later replays run `body` in place of what it has.
    template <class Body>
    void set(const GraphNodeOf<Body>& node, std::type_identity_t<Body> body) {
        set_body(node, std::make_shared<Body>(std::move(body)));
    }

    /// Later replays access `other` wherever the graph has `one`, and the reverse. One of them may be new to the graph.
    /// Throws UsageError unless they have the same shape, placement and runtime.
    template <class T>
    void swap_buffers(const Buffer<T>& one, const Buffer<T>& other) {
        swap_handles(one.handle(), other.handle());
    }

    /// The nodes and their order in Graphviz's language, with a box around those that run as one.
    std::string to_dot() const;

    /// For Tandem's own classes.
    detail::GraphState& state() const;

private:
    detail::Submission begin(PacketType type) const;
    GraphNode add(detail::Submission& submission) const;
    void add_clearing(const detail::BufferHandle& list) const;
    void set_body(const GraphNode& node, std::shared_ptr<void> body) const;
    void swap_handles(const detail::BufferHandle& one, const detail::BufferHandle& other) const;

    std::unique_ptr<detail::GraphState> state_;
};

}  // namespace tandem
