#include "blas.hpp"

#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming): Fortran's names. The last arguments are the lengths of the letters.
extern "C" {
void dpotrf_(const char* half, const int* n, double* a, const int* lda, int* info, std::size_t);
void dtrsm_(const char* side, const char* half, const char* transposed, const char* diagonal, const int* m,
            const int* n, const double* alpha, const double* a, const int* lda, double* b, const int* ldb, std::size_t,
            std::size_t, std::size_t, std::size_t);
void dsyrk_(const char* half, const char* transposed, const int* n, const int* k, const double* alpha, const double* a,
            const int* lda, const double* beta, double* c, const int* ldc, std::size_t, std::size_t);
void dgemm_(const char* a_transposed, const char* b_transposed, const int* m, const int* n, const int* k,
            const double* alpha, const double* a, const int* lda, const double* b, const int* ldb, const double* beta,
            double* c, const int* ldc, std::size_t, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace cholesky {

void Potrf::cpu(Out a, tandem::View<int> failure) const {
    const Sizes size{a};
    dpotrf_("L", &size.rows, a.data(), &size.pitch, failure.data(), 1);
}

void Trsm::cpu(In l, Out b) const {
    const auto [m, n, pitch] = Sizes{b};
    dtrsm_("R", "L", "T", "N", &m, &n, &one, l.data(), &pitch, b.data(), &pitch, 1, 1, 1, 1);
}

void Syrk::cpu(In a, Out c) const {
    const auto [n, k, pitch] = Sizes{a};
    dsyrk_("L", "N", &n, &k, &minus_one, a.data(), &pitch, &one, c.data(), &pitch, 1, 1);
}

void Gemm::cpu(In a, In b, Out c) const {
    const auto [m, n, pitch] = Sizes{c};
    const int k = Sizes{a}.columns;
    dgemm_("N", "T", &m, &n, &k, &minus_one, a.data(), &pitch, b.data(), &pitch, &one, c.data(), &pitch, 1, 1);
}

}  // namespace cholesky
