#include "footprint_kernels.hpp"

#include "run_with.hpp"

namespace tandem::test {

template Event run_with(const AnyOption&, Queue&, Grid<1>, Sweep, In<int>, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, SetSome, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, Tally, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, Move, In<int>, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<2>, FromRowBelow, In<int>, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, FromNextByGroup, In<int>, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, SumOfNext, In<int>, Total<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, MultiplyAdd, In<float>, Out<float>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, SetAndOverflow, Out<int>, Append<int>);

template GraphNodeOf<Move> record(const AnyOption&, Graph&, Grid<1>, Move, In<int>, Out<int>);

}  // namespace tandem::test
