#pragma once

#include <tandem/devices/resident_code.hpp>
#include <tandem/scheduler/objective.hpp>

#include <cstddef>
#include <optional>
#include <span>

namespace tandem {

/// That of a queue, and so of each of its tasks.
enum class Priority {
    normal,
    /// Its ready tasks go before those of normal queues. CPU threads turn to them after their current piece of a
    /// kernel, and a GPU after its running workgroups. What they depend on keeps its own priority.
    high,
};

/// The kernel types of a resident queue, as `resident` gives them.
struct ResidentKernels {
    const detail::ResidentCode* code = nullptr;
    /// None: the runtime's first accelerator. Without one, the queue is an ordinary one.
    std::optional<DeviceId> device = {};
    /// The multiprocessors that take part.
    int units = 8;

    [[nodiscard]] ResidentKernels on(DeviceId accelerator) const { return {code, accelerator, units}; }
    [[nodiscard]] ResidentKernels with_units(int count) const { return {code, device, count}; }
};

/// Compiles these kernels into one that stays on the GPU. Call it from a file that `tandem_compile_kernels` names.
template <class... Kernels, class Compiler = detail::ThisCompiler>
ResidentKernels resident(Compiler /*compiler*/ = {}) {
    static_assert(sizeof...(Kernels) > 0 && (detail::HasOneSignature<Kernels> && ...),
                  "a resident kernel needs one const operator() that is no template");
    return {&detail::resident_code<Compiler, Kernels...>()};
}

/// The settings of a queue, which are fixed once it is made.
struct QueueOptions {
    /// The packets that the ring holds: a power of two.
    std::size_t capacity = 1024;
    /// Where the ring lives, as `Ring` describes it. Empty: in memory of its own.
    std::span<std::byte> ring_memory = {};
    Priority priority = Priority::normal;
    /// Small dispatches of these kernels go to a kernel that stays on the GPU, with no call of the driver. Making such
    /// a queue waits for the devices to start.
    ResidentKernels resident = {};
    /// None: the runtime's.
    std::optional<Objective> objective = {};
};

}  // namespace tandem
