#include "arguments.hpp"

#include "calls.hpp"
#include "handles.hpp"

#include <algorithm>
#include <bit>

namespace tandem::c {
namespace {

/// What a tandem_argument hides. Making one cannot fail, so it is checked when it is used.
struct Argument {
    enum class Kind : std::int64_t { unset, access, halo, box, integer, real, after };

    Kind kind;
    const void* handle = nullptr;
    std::int64_t mode = TANDEM_READS;
    /// The footprint, the width of the halo, the bits of the number, or whether the box was given.
    std::int64_t value = 0;
    Index first[3] = {0, 0, 0};
    Index last[3] = {1, 1, 1};

    tandem_argument hidden() const { return std::bit_cast<tandem_argument>(*this); }
};

Footprint footprint_of(const Argument& argument, int dimensions) {
    if (argument.kind == Argument::Kind::halo) return halo(argument.value);
    if (argument.kind == Argument::Kind::box) {
        if (argument.value == 0) throw UsageError("a box needs 'first' and 'last'");
        if (dimensions == 1) return Range{argument.first[0], argument.last[0]};
        return Box{argument.first, argument.last};
    }
    switch (argument.value) {
        case TANDEM_WHOLE: return whole;
        case TANDEM_EACH: return each;
        case TANDEM_ROWS: return rows;
        default: throw UsageError(std::to_string(argument.value) + " is no tandem_footprint");
    }
}

detail::SourceArgument access_of(const Argument& argument) {
    using enum detail::SourceParameter::Role;
    constexpr std::array roles_by_mode{reads, writes, writes, writes, sum, minimum, maximum};
    const auto& buffer = required(static_cast<const tandem_buffer*>(argument.handle), "buffer");
    const AccessMode mode = access_mode_of(static_cast<int>(argument.mode));
    return {.parameter = {roles_by_mode[argument.mode], buffer.type},
            .buffer = &buffer.handle,
            .mode = mode,
            .footprint = footprint_of(argument, buffer.handle.shape().dimensions)};
}

}  // namespace

Arguments::Arguments(int count, const tandem_argument* given) {
    if (count < 0) throw UsageError("'argument_count' is negative");
    for (int position = 0; position < count; ++position) {
        const auto argument = std::bit_cast<Argument>((&required(given, "arguments"))[position]);
        switch (argument.kind) {
            using enum Argument::Kind;
            case access:
            case halo:
            case box: parameters.push_back(access_of(argument)); break;
            case integer: parameters.push_back(detail::SourceArgument::of(argument.value)); break;
            case real: parameters.push_back(detail::SourceArgument::of(std::bit_cast<double>(argument.value))); break;
            case after:
                dependencies.push_back(&required(static_cast<const tandem_event*>(argument.handle), "event").event);
                break;
            default: throw UsageError("argument " + std::to_string(position + 1) + " has not been set");
        }
    }
}

void Arguments::add_dependencies(detail::Submission& submission) const {
    for (const Event* event : dependencies) submission.add_dependency(*event);
}

}  // namespace tandem::c

using tandem::c::Argument;

tandem_argument tandem_access(tandem_mode mode, tandem_buffer* buffer, tandem_footprint footprint) {
    return Argument{Argument::Kind::access, buffer, mode, footprint}.hidden();
}

tandem_argument tandem_halo(tandem_buffer* buffer, int64_t width) {
    return Argument{Argument::Kind::halo, buffer, TANDEM_READS, width}.hidden();
}

tandem_argument tandem_box(tandem_mode mode, tandem_buffer* buffer, const int64_t* first, const int64_t* last) {
    Argument argument{Argument::Kind::box, buffer, mode};
    if (buffer == nullptr || first == nullptr || last == nullptr) return argument.hidden();
    const int dimensions = buffer->handle.shape().dimensions;
    std::copy_n(first, dimensions, argument.first);
    std::copy_n(last, dimensions, argument.last);
    argument.value = 1;
    return argument.hidden();
}

tandem_argument tandem_integer(int64_t value) {
    return Argument{.kind = Argument::Kind::integer, .value = value}.hidden();
}

tandem_argument tandem_real(double value) {
    return Argument{.kind = Argument::Kind::real, .value = std::bit_cast<std::int64_t>(value)}.hidden();
}

tandem_argument tandem_after(tandem_event* event) {
    return Argument{Argument::Kind::after, event}.hidden();
}
