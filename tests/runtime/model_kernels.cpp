#include "model_kernels.hpp"

#include "run_with.hpp"

namespace tandem::test {

template Event run_with(const AnyOption&, Queue&, Grid<1>, CountItems, Total<Index>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, SumFloats, In<float>, Total<float>);
template Event run_with(const AnyOption&, Queue&, Grid<2>, Extremes, In<int>, Total<int, Minimum>, Total<Index>,
                        Total<int, Maximum>);
template Event run_with(const AnyOption&, Queue&, Grid<3>, LocateByGroup, In<int>, Total<Located, ByRemainder>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, SumInts, In<int>, Total<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, AddFirst, In<int>, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, Scramble, In<int>, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<2>, AddTable, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, ReverseGroups, Out<int>);

template <class T, class Kernel, class... Accesses>
Event drain(Queue& queue, AppendList<T>& list, DrainOptions options, Kernel kernel, Accesses... accesses) {
    return queue.drain(list, options, kernel, accesses...);
}

template Event drain(Queue&, AppendList<Range>&, DrainOptions, Subdivide, Out<int>, Total<Index>);
template Event drain(Queue&, AppendList<Range>&, DrainOptions, DeepenByGroup, Out<int>);
template Event drain(Queue&, AppendList<int>&, DrainOptions, CountLeaves, Total<Index>);

template GraphNodeOf<Scramble> record(const AnyOption&, Graph&, Grid<1>, Scramble, In<int>, Out<int>);
template GraphNodeOf<SumInts> record(const AnyOption&, Graph&, Grid<1>, SumInts, In<int>, Total<int>);
template GraphNodeOf<AddFirst> record(const AnyOption&, Graph&, Grid<1>, AddFirst, In<int>, Out<int>);
template GraphNodeOf<SelectMultiples> record(const AnyOption&, Graph&, Grid<1>, SelectMultiples, In<int>, Append<int>);

ResidentKernels resident_kernels() {
    return resident<Scramble, AddTable, ReverseGroups>();
}

}  // namespace tandem::test
