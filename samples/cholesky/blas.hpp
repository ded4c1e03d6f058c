#pragma once

// Four library tasks on tiles: LAPACK and BLAS on the CPU, cuSOLVER and cuBLAS on a GPU.

#include <tandem/tandem.hpp>

namespace cholesky {

using In = tandem::View<const double>;
using Out = tandem::View<double>;

/// a = L, where a = L L^T. `failure` is 0 if there is one.
struct Potrf {
    void cpu(Out a, tandem::View<int> failure) const;
#if CHOLESKY_HAS_CUBLAS
    void native(const tandem::NativeStream& stream, Out a, tandem::View<int> failure) const;
#endif
};

/// b = b L^-T
struct Trsm {
    void cpu(In l, Out b) const;
#if CHOLESKY_HAS_CUBLAS
    void native(const tandem::NativeStream& stream, In l, Out b) const;
#endif
};

/// c -= a a^T, in its lower triangle
struct Syrk {
    void cpu(In a, Out c) const;
#if CHOLESKY_HAS_CUBLAS
    void native(const tandem::NativeStream& stream, In a, Out c) const;
#endif
};

/// c -= a b^T
struct Gemm {
    void cpu(In a, In b, Out c) const;
#if CHOLESKY_HAS_CUBLAS
    void native(const tandem::NativeStream& stream, In a, In b, Out c) const;
#endif
};

/// A tile as those libraries describe it.
struct Sizes {
    explicit Sizes(In tile)
        : rows(static_cast<int>(tile.box()[0].size())),
          columns(static_cast<int>(tile.box()[1].size())),
          pitch(static_cast<int>(tile.pitch())) {}

    int rows;
    int columns;
    int pitch;
};

inline constexpr double one = 1;
inline constexpr double minus_one = -1;

}  // namespace cholesky
