#include "launch.hpp"

#include <map>

namespace tandem::python {
namespace {

using detail::ElementType;
using detail::SourceArgument;
using Role = SourceArgument::Role;

Box box_of(const Launch::Ranges& ranges) {
    Box box{Range{0, 1}};
    for (int axis = 0; axis < std::ssize(ranges); ++axis)
        box = box.with(axis, {ranges[axis].first, ranges[axis].second});
    return box;
}

/// Slice s has the indices `scale * s + box[axis]` along that axis, as far as the array goes.
struct Band {
    Box box;
    Index scale;
    std::uint64_t axis : 2;
    std::uint64_t extent : 62;

    Box operator()(const Chunk& chunk) const {
        const auto [least, most] = std::minmax({scale * chunk.slices.first, scale * (chunk.slices.last - 1)});
        const auto along = static_cast<int>(axis);
        const Range band =
            Range{least + box[along].first, most + box[along].last}.intersection({0, static_cast<Index>(extent)});
        return band.empty() ? Box{} : box.with(along, band);
    }
};

Footprint footprint_of(const std::string& kind, Launch::Ranges ranges, int axis, Index scale) {
    if (kind == "box") return box_of(ranges);
    if (kind == "each") {
        ranges.resize(3);
        const auto sides = [&](int along) { return Sides{ranges[along].first, ranges[along].second}; };
        return halo(sides(0), sides(1), sides(2));
    }
    const Index extent = ranges.back().second;
    ranges.pop_back();
    return Band{box_of(ranges), scale, static_cast<std::uint64_t>(axis), static_cast<std::uint64_t>(extent)};
}

ElementType type_of(char kind, int bytes) {
    const bool is_plain = kind != 'c' && (kind != 'f' || bytes != 2);
    return {is_plain ? static_cast<ElementType::Kind>(kind) : ElementType::Kind::other, bytes};
}

SourceOptions options_for(Launch::Messages messages, int site_bits, std::vector<std::string> fallback_compiler,
                          const std::string& folder, bool is_serial) {
    const bool may_fail = !messages.empty();
    std::string variant;
    for (const auto& [start, end] : messages) variant += start + end;
    auto explain = [messages = std::move(messages), site_bits](std::uint64_t failure) {
        const auto& [start, end] = messages.at(failure % (std::uint64_t{1} << site_bits) - 1);
        return end.empty() ? start : start + std::to_string(static_cast<std::int64_t>(failure) >> site_bits) + end;
    };
    return {
        {}, std::move(fallback_compiler), folder, false, may_fail, is_serial, std::move(explain), std::move(variant)};
}

}  // namespace

Launch::Launch(const std::string& function, std::string text, std::string label, const Ranges& grid, Messages messages,
               int site_bits, std::vector<std::string> fallback_compiler, const std::string& gpu_compiler_folder,
               bool is_serial)
    : kernel_(
          function, std::move(text),
          options_for(std::move(messages), site_bits, std::move(fallback_compiler), gpu_compiler_folder, is_serial)),
      label_(std::move(label)) {
    geometry_.grid.dimensions = static_cast<int>(grid.size());
    for (std::size_t axis = 0; axis < grid.size(); ++axis) {
        geometry_.slicing.origin[axis] = grid[axis].first;
        geometry_.grid.extents[axis] = grid[axis].second - grid[axis].first;
    }
}

void Launch::add_view(std::size_t position, char kind, int bytes, const std::string& mode, const std::string& footprint,
                      const Ranges& ranges, int axis, Index scale) {
    static const std::map<std::string, AccessMode> modes{{"reads", AccessMode::read},
                                                         {"writes", AccessMode::write},
                                                         {"overwrites", AccessMode::overwrite},
                                                         {"updates", AccessMode::update}};
    templates_.push_back({.parameter = {mode == "reads" ? Role::reads : Role::writes, type_of(kind, bytes)},
                          .mode = modes.at(mode),
                          .footprint = footprint_of(footprint, ranges, axis, scale)});
    sources_.push_back({position, Source::Kind::buffer});
}

void Launch::add_total(std::size_t position, char kind, int bytes, const std::string& operation) {
    const Role role = operation == "sum" ? Role::sum : operation == "minimum" ? Role::minimum : Role::maximum;
    templates_.push_back({.parameter = {role, type_of(kind, bytes)}, .mode = AccessMode::reduce});
    sources_.push_back({position, Source::Kind::buffer});
}

void Launch::add_number(std::size_t position, const std::string& part) {
    using enum Source::Kind;
    templates_.emplace_back();
    sources_.push_back({position, part == "int" ? integer : part == "real" ? real : imaginary});
}

void Launch::add_constant(Index value) {
    templates_.push_back(SourceArgument::of(value));
    sources_.push_back({0, Source::Kind::constant});
}

SourceArgument Launch::number_from(const py::object& number, Source::Kind kind) {
    if (kind == Source::Kind::integer)
        return SourceArgument::of(static_cast<Index>(PyLong_AsUnsignedLongLongMask(py::int_{number}.ptr())));
    const Py_complex value = PyComplex_AsCComplex(number.ptr());
    if (PyErr_Occurred() != nullptr) throw py::error_already_set{};
    return SourceArgument::of(kind == Source::Kind::real ? value.real : value.imag);
}

Event Launch::dispatch(Queue& queue, std::span<const SourceArgument> arguments) const {
    return kernel_.dispatch(queue, geometry_, arguments, [&](detail::Submission& task) { task.set_name(label_); });
}

}  // namespace tandem::python
