// The examples of docs/reference/graphs.md.

#include <tandem/tandem.hpp>

#include <iostream>
#include <optional>
#include <string>

#include "kernels.hpp"

namespace graph_examples {

using namespace tandem;
using namespace kernel_examples;

// Shows: Graph, GraphNodeOf
void scale_by_each(Runtime& runtime, Queue& queue, Buffer<float>& x, std::span<const float> factors) {
    Graph graph{runtime};
    const GraphNodeOf<Scale> step = graph.dispatch(Grid{x.size()}, Scale{1}, updates(x, each));
    for (const float factor : factors) {
        graph.set(step, Scale{factor});
        queue.replay(graph);
    }
}

// Shows: GraphNode
void record_in_order(Graph& graph, void (*save)(), void (*upload)()) {
    const GraphNode saved = graph.submit(save);
    graph.submit(upload, after(saved));
}

// Shows: make_pipeline, PipelineBuilder
void print_lengths(Runtime& runtime, std::string (*read_page)(int), int pages) {
    auto pipeline = make_pipeline<int>(runtime)
                        .parallel(read_page)
                        .parallel([](const std::string& text) { return text.size(); })
                        .into([](const Outcome<std::size_t>& length) { std::cout << length.value() << '\n'; });
    for (int page = 0; page < pages; ++page) pipeline.push(page);
    pipeline.wait();
}

// Shows: Pipeline, Outcome
void finish(Pipeline<int, std::string>& pipeline) {
    pipeline.close();
    while (const std::optional<Outcome<std::string>> outcome = pipeline.pop()) {
        std::cout << outcome->index() << ": " << (outcome->has_value() ? outcome->value() : "failed") << '\n';
    }
}

// Shows: PipelineOptions, WhenFull, PipelineCounts
Index frames_dropped(Runtime& runtime, std::optional<int> (*next_frame)(), void (*show)(Outcome<int>)) {
    auto pipeline = make_pipeline<int>(runtime, {.max_in_flight = 2, .when_full = WhenFull::drop_oldest}).into(show);
    while (const std::optional<int> frame = next_frame()) pipeline.push(*frame);  // never blocks
    pipeline.wait();
    return pipeline.counts().dropped;
}

// Shows: StageCut, CutRun
void search_frames(Runtime& runtime, int frames, Event (*search)(int frame, std::optional<int> cut)) {
    StageCut stage_cut{runtime, 25};
    for (int frame = 0; frame < frames; ++frame) {
        CutRun run = stage_cut.begin();
        search(frame, run.cut()).wait();
        run.finish();
    }
}

}  // namespace graph_examples
