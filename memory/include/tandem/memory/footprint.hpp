#pragma once

#include <tandem/memory/footprint_rule.hpp>

#include <type_traits>
#include <utility>

namespace tandem {

/// A halo whose indices come round at the buffer's ends. Only `reads` takes it.
struct PeriodicHalo {
    /// For Tandem's own classes.
    detail::FootprintRule rule;
};

/// The elements of a buffer that a chunk of a dispatch touches.
///
/// Besides `whole`, `each`, `rows`, `columns` and a `halo`, a footprint can be a `Range` or a `Box`, the same for every
/// chunk, or a function of `const Chunk&` that returns either. That may capture 64 bytes. The dispatch fails if a
/// function gives a chunk elements that it does not give the whole grid. Chunks that write the same element never run
/// at once on separate devices.
///
/// The function of an access that writes may narrow once, while a host task named in `after` runs, for output whose
/// place that task computes. Until then it must give every chunk all that it may come to, and other threads may call it
/// meanwhile.
class Footprint {
public:
    constexpr Footprint() = default;
    constexpr Footprint(Range elements) : rule_(detail::Region{elements}) {}
    constexpr Footprint(const Box& elements) : rule_(detail::Region{elements}) {}

    template <class Function>
    Footprint(Function function) requires(std::is_invocable_r_v<Range, const Function&, const Chunk&> ||
                                          std::is_invocable_r_v<Box, const Function&, const Chunk&>)
        : rule_(std::in_place, function) {}

    /// This halo, with the indices past one end of the buffer coming in at the other: `in(-1, y)` is `in(w - 1, y)`.
    /// It may be as wide as the buffer.
    constexpr PeriodicHalo periodic() const { return {rule_.periodic()}; }

    /// For Tandem's own classes.
    constexpr explicit Footprint(const detail::FootprintRule& rule) : rule_(rule) {}
    constexpr const detail::FootprintRule& rule() const { return rule_; }

private:
    detail::FootprintRule rule_;
};

/// The whole buffer. A dispatch that writes it stays on one device.
inline constexpr Footprint whole{};
/// The element at each item's own indices: `view[item]`.
inline constexpr Footprint each{detail::FootprintRule{detail::FootprintKind::each}};
/// The rows of a matrix, or the planes of a block, whose numbers are those of the chunk's slices.
inline constexpr Footprint rows{detail::FootprintRule{detail::FootprintKind::rows}};
/// The elements whose index in dimension 0 is the number of one of the chunk's slices.
inline constexpr Footprint columns{detail::FootprintRule{detail::FootprintKind::columns}};

/// `each`, and so many more elements along each dimension, as far as the buffer goes: `halo(1)`, `halo(2, 0)` or
/// `halo({1, 0}, {0, 1})`. One width is for all dimensions. For reading only.
constexpr Footprint halo(Sides x, Sides y, Sides z = {}) {
    return Footprint{detail::FootprintRule{detail::FootprintKind::each, x, y, z}};
}
constexpr Footprint halo(Sides all) {
    return halo(all, all, all);
}

}  // namespace tandem
