#include "run_with.hpp"

namespace tandem::test {

template Event run_with(const AnyOption&, Queue&, Grid<1>, Saxpy, In<float>, Out<float>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, Iota, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, Mix, In<int>, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, VisitItems<1>, Out<Index>);
template Event run_with(const AnyOption&, Queue&, Grid<2>, VisitItems<2>, Out<Index>);
template Event run_with(const AnyOption&, Queue&, Grid<3>, VisitItems<3>, Out<Index>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, VisitGroups<1>, Out<Index>);
template Event run_with(const AnyOption&, Queue&, Grid<2>, VisitGroups<2>, Out<Index>);
template Event run_with(const AnyOption&, Queue&, Grid<3>, VisitGroups<3>, Out<Index>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, ListLastItems, Append<Index>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, ListLastItemsByGroup, Append<Index>);
template Event run_with(const AnyOption&, Queue&, Grid<2>, Stencil, In<int>, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, RowSums, In<int>, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, Accumulate, In<int>, Out<Totals>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, GroupSums, In<int>, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<2>, TiledProduct, In<int>, In<int>, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, WarpCollectives, In<int>, Out<LaneReport>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, ShiftByLaneThree, In<int>, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, NameBody, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, SelectMultiples, In<int>, Append<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, CountAndAppend, Out<int>, Append<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, MarkListed, In<int>, Out<int>);
template Event run_with(const AnyOption&, Queue&, Grid<1>, SumChains, In<Node>, Out<int>);

}  // namespace tandem::test
