// Factors a matrix that the program keeps in a std::vector, tile by tile, with BLAS and cuBLAS.
//
// Usage: sample_cholesky [SIZE]

#include "../size_argument.hpp"
#include "factor.hpp"
#include "matrix.hpp"

#include <cstdio>
#include <exception>
#include <vector>

int main(int count, char** arguments) try {
    using namespace cholesky;
    const tandem::Index n = size_argument(count, arguments, 1500, 1, 40'000);
    const tandem::Index leading_dimension = n / 32 * 32 + 32;  // cuBLAS likes its columns aligned.
    std::vector<double> a(leading_dimension * n);
    fill_matrix(a.data(), n, leading_dimension);
    {
        tandem::Runtime runtime;
        tandem::Queue queue{runtime};
        auto matrix = tandem::Buffer<double>::wrap(runtime, a.data(), {n, n}, tandem::Pitch{leading_dimension});
        factor(queue, matrix, n < 8192 ? 128 : 1024);
    }
    const double residual = relative_residual(a.data(), n, leading_dimension);
    std::printf("relative residual %.2g\n", residual);
    return residual <= tolerance ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
