#pragma once

#include "gpu/card.hpp"

#include <cstddef>
#include <map>
#include <vector>

namespace tandem::detail::gpu {

/// Kernel calls that follow each other in a stream, held back in order to be launched together.
///
/// The driver takes about 3 us for a call, but only half of that for a whole graph, and 0.3 us to give a node other
/// arguments. So a sequence of functions that keeps coming gets a graph. The card must be current for `launch`.
class LaunchBatch {
public:
    LaunchBatch(Card& card, StreamHandle stream) : card_(card), stream_(stream) {}

    std::size_t size() const { return functions_.size(); }

    /// Copies the call, which must be one that the card will not refuse.
    void add(const FunctionCall& call);

    /// Leaves it empty. An error loses the card, and a lost card gets no more calls.
    void launch();

private:
    /// A call with its arguments.
    class Call {
    public:
        void assign(const FunctionCall& call);
        /// Valid until it changes.
        const FunctionCall& get();
        bool has_parameters_of(const Call& other) const;

    private:
        FunctionCall call_{};
        std::vector<std::byte> argument_bytes_;
        std::vector<void*> arguments_;
    };

    /// What is kept of one sequence of functions.
    struct Sequence {
        int launches = 0;
        OwnedGraph graph;
        OwnedExecutable executable;
        std::vector<GraphNodeHandle> nodes;
        /// Those that the nodes have now.
        std::vector<Call> calls;
    };

    Sequence& find_sequence();
    bool launch_as_graph(Sequence& sequence);
    Status compile(Sequence& sequence);
    Status update(Sequence& sequence);

    Card& card_;
    StreamHandle stream_;
    std::vector<const Function*> functions_;
    /// The first `size()` count. The others keep their memory.
    std::vector<Call> calls_;
    std::map<std::vector<const Function*>, Sequence> sequences_;
};

}  // namespace tandem::detail::gpu
