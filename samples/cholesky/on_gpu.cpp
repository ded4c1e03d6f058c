// A native body is host code, so this needs no GPU compiler.

#include "blas.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <memory>
#include <string>

namespace cholesky {
namespace {

using tandem::NativeStream;

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

void check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) throw tandem::Error(cublasGetStatusString(status));
}

void check(cusolverStatus_t status) {
    if (status != CUSOLVER_STATUS_SUCCESS) throw tandem::Error("cuSOLVER's status is " + std::to_string(status));
}

/// Each stream keeps one.
template <class Context, auto Create, auto SetStream, auto Destroy>
struct Handle {
    explicit Handle(const NativeStream& stream) {
        Context* made = nullptr;
        check(Create(&made));
        owned.reset(made);
        check(SetStream(made, stream.handle<cudaStream_t>()));
    }

    static Context* of(const NativeStream& stream) { return stream.kept<Handle>().owned.get(); }

    std::unique_ptr<Context, decltype(Destroy)> owned{nullptr, Destroy};
};

using Blas = Handle<cublasContext, cublasCreate, cublasSetStream, cublasDestroy>;
using Solver = Handle<cusolverDnContext, cusolverDnCreate, cusolverDnSetStream, cusolverDnDestroy>;

}  // namespace

void Potrf::native(const NativeStream& stream, Out a, tandem::View<int> failure) const {
    const Sizes size{a};
    int room = 0;
    check(cusolverDnDpotrf_bufferSize(Solver::of(stream), lower, size.rows, a.data(), size.pitch, &room));
    check(cusolverDnDpotrf(Solver::of(stream), lower, size.rows, a.data(), size.pitch, stream.temporary<double>(room),
                           room, failure.data()));
}

void Trsm::native(const NativeStream& stream, In l, Out b) const {
    const auto [m, n, pitch] = Sizes{b};
    check(cublasDtrsm(Blas::of(stream), CUBLAS_SIDE_RIGHT, lower, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, m, n, &one,
                      l.data(), pitch, b.data(), pitch));
}

void Syrk::native(const NativeStream& stream, In a, Out c) const {
    const auto [n, k, pitch] = Sizes{a};
    check(cublasDsyrk(Blas::of(stream), lower, CUBLAS_OP_N, n, k, &minus_one, a.data(), pitch, &one, c.data(), pitch));
}

void Gemm::native(const NativeStream& stream, In a, In b, Out c) const {
    const auto [m, n, pitch] = Sizes{c};
    check(cublasDgemm(Blas::of(stream), CUBLAS_OP_N, CUBLAS_OP_T, m, n, Sizes{a}.columns, &minus_one, a.data(), pitch,
                      b.data(), pitch, &one, c.data(), pitch));
}

}  // namespace cholesky
