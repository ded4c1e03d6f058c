#pragma once

#include <tandem/algorithms/detail/copy_if_kernels.hpp>
#include <tandem/algorithms/detail/destinations.hpp>

namespace tandem {
inline namespace TANDEM_PER_COMPILER {

/// Copies the elements for which `predicate` holds to the front of `out`, in their order, and sets the one element of
/// `count` to their number. The predicate is asked once for each. `out` is apart from `in`, and the rest of it keeps
/// its values. If it is too small, the event fails and says by how much.
template <InputData In, OutputData Out, FunctionTo<bool, ElementOf<In>> Predicate, class... Options>
Event copy_if(Queue& queue, const In& in, Out&& out, Buffer<Index>& count, Predicate predicate,
              const TaskOption<Options>&... options) requires std::same_as<ElementOf<In>, ElementOf<Out>> {
    using namespace detail;
    using T = ElementOf<In>;
    const Subrange from{in};
    const Subrange to{out};
    check_count(count.size());
    check_apart("copy_if", from.place(), to.place());
    check_apart("copy_if", from.place(), Subrange{count}.place());

    const Tiles tiles = scan_tiles(from.size());
    const Footprint elements = tiles.of_elements(from.first());
    Buffer<MaskWord> mask{queue, {tiles.length / word_bits, tiles.count()}};
    Buffer<Index> starts{queue, {1, tiles.count()}};
    const auto destinations = std::make_shared<Destinations>(to.elements());
    const Event marked =
        queue.dispatch(tiles.in_workgroups(), MarkTiles<T, Predicate>{tiles, from.first(), predicate}, named("copy_if"),
                       reads(from.buffer(), elements), overwrites(mask, rows), overwrites(starts, rows),
                       work(tiles.elements_per_item()), before_last(options)...);
    const Event found = destinations->find(queue, marked, starts, count);
    const Event copied =
        queue.dispatch(tiles.in_workgroups(), CopyMarked<T>{tiles, from.first()}, named("copy_if"), after(found),
                       reads(from.buffer(), elements), reads(mask, rows), reads(starts, rows),
                       overwrites(to.buffer(), destinations->footprint()), work(tiles.elements_per_item()), options...);
    destinations->keep_until(copied);
    return copied;
}

}  // namespace TANDEM_PER_COMPILER
}  // namespace tandem
