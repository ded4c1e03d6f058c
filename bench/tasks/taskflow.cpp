#include "peers.hpp"

#if defined(TANDEM_HAS_TASKFLOW)
#include <taskflow/taskflow.hpp>
#endif

namespace tandem::bench {

std::function<void()> make_taskflow_replay([[maybe_unused]] Wavefront& wavefront, [[maybe_unused]] int threads) {
#if defined(TANDEM_HAS_TASKFLOW)
    const auto graph = std::make_shared<tf::Taskflow>();
    std::vector<tf::Task> tasks;
    for (int cell = 0; cell < wavefront.side * wavefront.side; ++cell) {
        tf::Task& task = tasks.emplace_back(graph->emplace([&wavefront, cell] { wavefront.compute(cell); }));
        if (cell % wavefront.side > 0) task.succeed(tasks[cell - 1]);
        if (cell >= wavefront.side) task.succeed(tasks[cell - wavefront.side]);
    }
    return [graph, executor = std::make_shared<tf::Executor>(threads)] { executor->run(*graph).wait(); };
#else
    return {};
#endif
}

}  // namespace tandem::bench
