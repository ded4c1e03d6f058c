// Solves Poisson's equation on a cube by conjugate gradients, on data that the program keeps in std::vectors.
//
// Usage: sample_conjugate_gradient [SIDE]

#include "solver.hpp"

#include <cstdio>
#include <cstdlib>
#include <exception>

int main(int count, char** arguments) try {
    using namespace conjugate_gradient;
    constexpr long longest_side = 600;  // The entries are counted in an int.
    const long side = count > 1 ? std::strtol(arguments[1], nullptr, 10) : 64;
    if (count > 2 || side < 1 || side > longest_side) {
        std::fprintf(stderr, "usage: %s [SIDE], with a side from 1 to %ld\n", arguments[0], longest_side);
        return 2;
    }
    tandem::Runtime runtime;
    SparseMatrix a = poisson_matrix(static_cast<int>(side));
    std::vector<double> b = right_hand_side(a.rows());
    std::vector<double> x;
    const int steps = solve(runtime, a, b, x);

    const double residual = relative_residual(a, x, b);
    std::printf("%d unknowns, %d steps, relative residual %.2g\n", a.rows(), steps, residual);
    return residual <= 2 * tolerance ? 0 : 1;  // The solver's own residual drifts a little from the true one.
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
