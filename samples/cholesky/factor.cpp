#include "factor.hpp"

#include "blas.hpp"

#include <algorithm>

namespace cholesky {

void factor(tandem::Queue& queue, tandem::Buffer<double>& a, tandem::Index tile_size) {
    using namespace tandem;
    const Index tiles = divide_up(a.shape()[0], tile_size);
    const auto tile = [&](Index i, Index j) {
        return Box{{i * tile_size, j * tile_size}, {(i + 1) * tile_size, (j + 1) * tile_size}}.intersection(
            a.shape().box());
    };
    Buffer<int> failures{queue, tiles};

    for (Index k = 0; k < tiles; ++k) {
        queue.submit(Potrf{}, updates(a, tile(k, k)), overwrites(failures, Range{k, k + 1}));
        for (Index i = k + 1; i < tiles; ++i) queue.submit(Trsm{}, reads(a, tile(k, k)), updates(a, tile(i, k)));
        for (Index j = k + 1; j < tiles; ++j) {
            queue.submit(Syrk{}, reads(a, tile(j, k)), updates(a, tile(j, j)));
            for (Index i = j + 1; i < tiles; ++i)
                queue.submit(Gemm{}, reads(a, tile(i, k)), reads(a, tile(j, k)), updates(a, tile(i, j)));
        }
    }

    a.read(a.shape().box());  // Each tile comes back as soon as it is final.
    if (std::ranges::any_of(failures.read(), std::identity{})) throw Error("the matrix is not positive definite");
}

}  // namespace cholesky
