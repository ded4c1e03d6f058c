#include <tandem/devices/launch.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

/// A few such bands of a few arrays fit a core's second-level cache.
constexpr Index band_items = 8192;

}  // namespace

Range find_bindings(int parameter, std::span<const Binding> bindings) {
    const auto found = std::ranges::equal_range(bindings, parameter, {}, &Binding::parameter);
    return {found.begin() - bindings.begin(), found.end() - bindings.begin()};
}

Box Launch::take_items(Range& units) const {
    // Dimension 0 runs fastest within a block, which is all of the chunk unless that would mix its grains or bands.
    Box block = chunk().box();
    Index skipped = 0;
    const auto narrow = [&](int dimension, Index step) {
        const Index items_each = std::max<Index>(block.with(dimension, {0, step}).size(), 1);
        const Index number = (units.first - skipped) / items_each;
        Range& range = block.ranges[dimension];
        range = Range{number, number + 1}.scaled(step).shifted(range.first).intersection(range);
        skipped += number * items_each;
    };
    if (geometry.cut_dimension() != geometry.grid.dimensions - 1)
        narrow(geometry.cut_dimension(), geometry.slicing.grain);
    if (planes_together > 1) {
        narrow(2, planes_together);
        narrow(1, divide_up(band_items, block[0].size()));
    }
    const Layout layout{{block[0].size(), block[1].size(), block[2].size()}};
    Box items = layout.first_box(units.shifted(-skipped).intersection({0, block.size()}));
    for (int dimension = 0; dimension < 3; ++dimension)
        items.ranges[dimension] = items[dimension].shifted(block[dimension].first);
    units.first += items.size();
    return items;
}

Box Launch::group_at(Index unit) const {
    const int cut = geometry.cut_dimension();
    Box group{Range{0, 1}};
    for (int dimension = 0; dimension < geometry.grid.dimensions; ++dimension) {
        if (dimension == cut) continue;
        const Index across = divide_up(geometry.grid[dimension], geometry.workgroup[dimension]);
        group.ranges[dimension] = Range{0, 1}.shifted(unit % across);
        unit /= across;
    }
    return group.with(cut, Range{0, 1}.shifted(slices.first / geometry.workgroup[cut] + unit));
}

}  // namespace tandem::detail
