// Heat spreads from the top of a square plate. Each MPI rank has a strip of it, and splits that over its own devices.
//
// Usage: mpirun -n RANKS sample_halo_exchange [SIDE [STEPS]]

#include "plate.hpp"

#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <string>

using tandem::Index;

namespace {

/// Sends one row while another is received. At the plate's ends the rank is MPI_PROC_NULL, and the row stays.
void shift(Strip& strip, Index sent_row, int to, Index received_row, int from) {
    const tandem::HostAccess<const float> sent = strip.read(sent_row);
    const tandem::HostAccess<float> received = strip.write(received_row);
    const auto count = static_cast<int>(sent.size());
    MPI_Sendrecv(sent.data(), count, MPI_FLOAT, to, 0, received.data(), count, MPI_FLOAT, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

void simulate(Index side, int steps) {
    int rank = 0;
    int ranks = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (side < ranks) throw tandem::UsageError("the plate needs a row for each rank");
    const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    const int below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    const Index rows = side * (rank + 1) / ranks - side * rank / ranks;

    tandem::Runtime runtime;  // This rank's share of the cores and GPUs.
    Strip strip{runtime, side + 2, rows};
    if (rank == 0) std::ranges::fill(strip.write(0), 100);
    for (int step = 0; step < steps; ++step) {
        shift(strip, 1, above, rows + 1, below);
        shift(strip, rows, below, 0, above);
        strip.step();
    }

    // Whole numbers add up to the same for any number of ranks.
    std::int64_t microdegrees = 0;
    for (Index row = 1; row <= rows; ++row) {
        const tandem::HostAccess<const float> values = strip.read(row);
        for (const float value : values) microdegrees += std::llround(value * 1e6);
    }
    MPI_Allreduce(MPI_IN_PLACE, &microdegrees, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        std::cout << "The mean temperature is "
                  << 1e-6 * static_cast<double>(microdegrees) / static_cast<double>(side * side) << ".\n";
}

}  // namespace

int main(int count, char** arguments) {
    tandem::NodeShare::of_this_process().take_cores();
    int provided = 0;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    try {
        simulate(count > 1 ? std::stol(arguments[1]) : 2048, count > 2 ? std::stoi(arguments[2]) : 1000);
    } catch (const std::exception& error) {
        std::cerr << "sample_halo_exchange: " << error.what() << '\n';
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Finalize();
}
