#pragma once

#include <tandem/memory/footprint_rule.hpp>

#include <type_traits>
#include <utility>

namespace tandem {

/// The elements of a buffer that a chunk of a dispatch touches. It is always one run of elements.
///
/// Besides `whole`, `each`, `rows` and `halo(n)`, a footprint can be a `Range` of elements, the same for every chunk,
/// or a function `Range(const Chunk&)`. The dispatch fails if a function gives a chunk elements that it does not give
/// the whole grid. Chunks that write the same element never run at once on separate devices.
///
/// The function of an access that writes may narrow once, while a host task named in `after` runs, for output whose
/// place that task computes. Until then it must give every chunk all that it may come to, and other threads may call it
/// meanwhile.
class Footprint {
public:
    constexpr Footprint() = default;
    constexpr Footprint(Range elements) : rule_(elements) {}

    template <class Function>
    Footprint(Function function) requires std::is_invocable_r_v<Range, const Function&, const Chunk&>
        : rule_(std::in_place, function) {}

    /// For Tandem's own classes.
    constexpr explicit Footprint(detail::FootprintKind kind, Index halo = 0) : rule_(kind, halo) {}
    constexpr const detail::FootprintRule& rule() const { return rule_; }

private:
    detail::FootprintRule rule_;
};

/// The whole buffer. A dispatch that writes it stays on one device.
inline constexpr Footprint whole{};

/// The element at each item's own index: `view[item]`.
inline constexpr Footprint each{detail::FootprintKind::each};

/// The buffer's slices (the rows of a matrix) whose numbers are those of the chunk's slices.
inline constexpr Footprint rows{detail::FootprintKind::rows};

/// `each`, and `radius` more slices on either side as far as the buffer goes. For reading only.
constexpr Footprint halo(Index radius) {
    return Footprint{detail::FootprintKind::each, radius};
}

}  // namespace tandem
