#include <tandem/queues/region.hpp>

#include <algorithm>

namespace tandem::detail {

Box Layout::first_box(Range run) const {
    if (shape.dimensions == 1) return Box{run};
    const Box first = place_of(run.first);
    Box box = first;
    Index step = 1;
    for (int dimension = 0;; ++dimension) {
        const Index extent = dimension == 0 ? pitch : shape[1];
        const Index index = first[dimension].first;
        const bool is_last = dimension == shape.dimensions - 1;
        const Index fitting = run.size() / step;
        box.ranges[dimension].last = is_last ? index + fitting : index + std::min(fitting, extent - index);
        if (is_last || box[dimension].size() != extent) return box;
        step *= extent;
    }
}

/// Each bit of `corner` chooses, for one dimension, between the part that lies inside and the part that came round.
Box Layout::wrapped_part(const Box& box, int corner) const {
    Box part;
    for (int dimension = 0; dimension < 3; ++dimension) {
        const Range all{0, shape[dimension]};
        const Range range = box[dimension].size() >= all.last ? all : box[dimension];
        const Index turn = (corner >> dimension & 1) == 0 ? 0 : range.first < 0 ? all.last : -all.last;
        part.ranges[dimension] = range.shifted(turn).intersection(all);
    }
    return part;
}

Index Layout::count(const Region& region) const {
    if (region.form != Region::Form::periodic) return region.box.size();
    Index total = 0;
    visit(region, [&](const Box& box) { total += box.size(); });
    return total;
}

Index Layout::count_shared(const Region& one, const Region& other) const {
    if (one.form == other.form && one.form != Region::Form::periodic) return one.box.intersection(other.box).size();
    Index total = 0;
    visit(one, [&](const Box& own) { visit(other, [&](const Box& box) { total += box.intersection(own).size(); }); });
    return total;
}

std::string Layout::spelled(const Region& region) const {
    std::string text;
    for (int dimension = 0; dimension < 3; ++dimension) {
        const auto [first, last] = region.box[dimension];
        const bool is_named = dimension == 0 || (!region.is_run() && dimension < shape.dimensions);
        if (is_named || region.box[dimension] != Range{0, 1})
            text += (text.empty() ? "[" : " x [") + std::to_string(first) + ", " + std::to_string(last) + ")";
    }
    return text;
}

}  // namespace tandem::detail
