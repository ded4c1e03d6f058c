#pragma once

namespace tandem {

/// This process's place among those that a launcher such as `mpirun` has started on the same machine. A runtime takes
/// only that share of the cores and the GPUs, unless its device list gives numbers.
struct NodeShare {
    int rank = 0;
    int ranks = 1;

    /// From the variables that Open MPI and MPICH set. Without them, the whole machine.
    static NodeShare of_this_process();

    /// The GPUs are dealt out in turn. If there are fewer than ranks, several ranks share one.
    bool has_gpu(int number, int gpus) const { return gpus >= ranks ? number % ranks == rank : number == rank % gpus; }

    /// Binds the calling thread, and those that it starts, to this share of the launcher's cores. Call it first thing
    /// in `main`: left to itself, Open MPI gives each of two ranks one core. A binding that the user asked for stays.
    void take_cores() const;
};

}  // namespace tandem
