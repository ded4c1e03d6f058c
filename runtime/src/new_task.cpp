#include "new_task.hpp"

#include "ending.hpp"

namespace tandem::detail {

Task& create_task(Engine& engine, PacketType type, std::size_t accesses) {
    engine.check_process();
    if (engine.graph.is_refusing()) throw Error("no task can be submitted: its runtime has ended");
    if (type == PacketType::kernel_dispatch) finish_kernels_at_exit();
    Task& task = engine.graph.create();
    // Neither leaves the record, so nothing is thrown.
    if (type == PacketType::kernel_dispatch) {
        task.payload = Kernel{nullptr, nullptr, &task.arena.make<KernelSpec>()};
    } else if (type == PacketType::host_task) {
        task.payload = HostTask{};
    } else {
        task.payload = Barrier{};
    }
    task.accesses.reserve(task.arena, std::min<std::size_t>(accesses, 4));
    return task;
}

Gate& gate_of(Task& task, PacketType type) {
    return TaskGraph::of(task).gate_of(task,
                                       type == PacketType::barrier_or ? Gate::Opens::on_any : Gate::Opens::on_all);
}

void await_in_gate(Task& task, PacketType type, const TaskHandle& event) {
    event.engine().check_process();
    gate_of(task, type).add({event.shared_engine(), event.task().pin_any()}, event.engine().graph.watchers());
}

}  // namespace tandem::detail
