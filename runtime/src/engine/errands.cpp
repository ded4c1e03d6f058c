#include "engine/errands.hpp"

#include <tandem/devices/cpu/shift.hpp>

#include "engine/waiting.hpp"

namespace tandem::detail {
namespace {

/// How far ahead of the running errand the records are fetched.
constexpr Index prefetch_distance = 4;

/// Empty errands take tens of nanoseconds, and are not worth a turn each. A long one is followed by one soon enough,
/// since the dispatcher takes turns too.
constexpr int errands_per_turn = 16;

std::exception_ptr call(Task& errand, const Launch& launch, const HostThread& thread) {
    const Inside inside{errand};
    std::exception_ptr failure;
    try {
        errand.code->cpu[0](launch, {0, 1}, thread);
    } catch (...) {
        failure = std::current_exception();
    }
    errand.body.destroy();
    return failure;
}

/// False if the engine had taken it.
bool run_errand(Task& errand, Launch& launch, const HostThread& thread) {
    if (thread.shift->is_withdrawn()) {
        const Engine::Lock lock{errand.engine};
        lock.adopt(errand);
        lock.executor().cancel(errand);
    }
    if (!errand.pass(Errand::waiting, Errand::running)) return false;
    launch.kernel = errand.body.object();
    const std::exception_ptr failure = call(errand, launch, thread);
    if (!failure && errand.pass(Errand::running, Errand::done)) {
        errand.progress.reach(Level::completed);
    } else {
        const Engine::Lock lock{errand.engine};
        lock.adopt(errand);
        lock.executor().errand_ended(errand, failure);
    }
    return true;
}

void run_bundle(const Launch& bundle_launch, Range /*units*/, const HostThread& thread) {
    const Task& bundle = *static_cast<Task*>(bundle_launch.kernel);
    const Index count = std::ssize(bundle.errands);
    Shift& shift = *thread.shift;
    Launch launch;
    TaskPool::Returns returns{bundle.engine.tasks()};
    for (Index position = 0, ran = 0; (position = shift.claim()) < count;) {
        if (position + 1 < count) shift.offer();
        if (position + prefetch_distance < count) bundle.errands[position + prefetch_distance]->prefetch();
        run_errand(*bundle.errands[position], launch, thread);
        returns.release(*bundle.errands[position]);
        if ((++ran % errands_per_turn == 0 || shift.is_called_away()) && !shift.carry_on()) return;
    }
    shift.close();
}

/// It offers no work, so one thread at a time is in it.
void run_train(const Launch& train_launch, Range /*units*/, const HostThread& thread) {
    const std::vector<Task*>& errands = static_cast<Task*>(train_launch.kernel)->errands;
    Shift& shift = *thread.shift;
    Launch launch;
    for (Index position = 0; (position = shift.claim()) < std::ssize(errands);) {
        if (position + prefetch_distance < std::ssize(errands)) errands[position + prefetch_distance]->prefetch();
        if (!run_errand(*errands[position], launch, thread)) return;  // The engine is taking the rest too.
        if (((position + 1) % errands_per_turn == 0 || shift.is_called_away()) && !shift.carry_on()) return;
    }
}

constexpr KernelCode bundle_code = shared_host_code("host tasks", &run_bundle);
constexpr KernelCode train_code = shared_host_code("host tasks", &run_train);

}  // namespace

void make_bundle(Task& bundle, QueueState& queue) {
    bundle.kind = TaskKind::host_task;
    bundle.queue = &queue;
    bundle.code = bundle.fits_train ? &train_code : &bundle_code;
    bundle.body.refer_to(&bundle);
}

}  // namespace tandem::detail
