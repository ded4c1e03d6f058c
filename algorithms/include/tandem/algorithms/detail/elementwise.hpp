#pragma once

// For the algorithms that have one item for each element.

#include <tandem/algorithms/detail/basics.hpp>
#include <tandem/algorithms/detail/tiles.hpp>

namespace tandem::detail {

template <class T, class Element>
auto reads_each(const Subrange<T, Element>& data) {
    return reads(data.buffer(), each_from(data.first()));
}

template <class T, class Element>
auto overwrites_each(const Subrange<T, Element>& data) {
    return overwrites(data.buffer(), each_from(data.first()));
}

/// Calls `function` with element `index` of each input, counted from that input's first.
template <class Function, class T>
TANDEM_INLINE decltype(auto) call_at(Index index, const Function& function, const Index (&firsts)[1],
                                     const View<const T>& in) {
    return function(in[firsts[0] + index]);
}

template <class Function, class Left, class Right>
TANDEM_INLINE decltype(auto) call_at(Index index, const Function& function, const Index (&firsts)[2],
                                     const View<const Left>& left, const View<const Right>& right) {
    return function(left[firsts[0] + index], right[firsts[1] + index]);
}

}  // namespace tandem::detail
