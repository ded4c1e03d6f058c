// Does the CPU cost anything as a second device, once a program that suits the GPU has settled? The peer is the same
// program in a runtime that has the GPU alone.

#include "duel.hpp"

#include <conjugate_gradient/solver.hpp>
#include <graph_search/search.hpp>

namespace tandem::bench {

template <int Factor>
struct AddMultiple {
    TANDEM_KERNEL void operator()(Item<1> i, View<const float> x, View<float> y) const { y[i] += Factor * x[i]; }
};

namespace {

class ThreeKernels {
public:
    explicit ThreeKernels(Runtime& runtime) : queue_(runtime), x_(runtime, size, 1.0F), y_(runtime, size, 0.0F) {}

    void run() {
        add(AddMultiple<1>{});
        add(AddMultiple<2>{});
        add(AddMultiple<3>{}).wait();
        expected_ += 1 + 2 + 3;
    }

    bool is_right() const { return y_.read()[size - 1] == expected_; }

private:
    static constexpr Index size = 1 << 25;

    template <class Kernel>
    Event add(Kernel kernel) {
        return queue_.dispatch(Grid{size}, kernel, reads(x_, each), updates(y_, each));
    }

    Queue queue_;
    Buffer<float> x_;
    Buffer<float> y_;
    float expected_ = 0;
};

class Search {
public:
    explicit Search(Runtime& runtime) : search_(runtime, graph_) {}

    void run() { search_.run(nodes / 2); }
    bool is_right() { return search_.levels() == graph_search::search_plainly(graph_, nodes / 2); }

private:
    static constexpr int nodes = 2 << 20;

    graph_search::Graph graph_ = graph_search::skewed_graph(nodes);
    graph_search::Search search_;
};

class ConjugateGradient {
public:
    explicit ConjugateGradient(Runtime& runtime) : runtime_(runtime) {}

    void run() { conjugate_gradient::solve(runtime_, a_, b_, x_); }
    bool is_right() const {
        return conjugate_gradient::relative_residual(a_, x_, b_) <= 2 * conjugate_gradient::tolerance;
    }

private:
    Runtime& runtime_;
    conjugate_gradient::SparseMatrix a_ = conjugate_gradient::poisson_matrix(64);
    std::vector<double> b_ = conjugate_gradient::right_hand_side(a_.rows());
    std::vector<double> x_;
};

template <class Program>
void both_against_gpu(benchmark::State& state) {
    guarded(state, [&] {
        Runtime both{"cpu,gpu0"};
        Runtime gpu{"gpu0"};
        Program ours{both};
        Program theirs{gpu};
        duel(
            state, static_cast<int>(state.range(0)), [&] { ours.run(); }, [&] { theirs.run(); });
        expect(state, ours.is_right() && theirs.is_right());
    });
}
BENCHMARK_TEMPLATE(both_against_gpu, ThreeKernels)->Arg(100)->Iterations(10);
BENCHMARK_TEMPLATE(both_against_gpu, Search)->Arg(4)->Iterations(10);
BENCHMARK_TEMPLATE(both_against_gpu, ConjugateGradient)->Arg(4)->Iterations(100);

}  // namespace
}  // namespace tandem::bench
