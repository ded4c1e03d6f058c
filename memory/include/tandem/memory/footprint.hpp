#pragma once

#include <tandem/devices/item.hpp>
#include <tandem/queues/grid.hpp>

#include <concepts>
#include <cstddef>
#include <new>
#include <type_traits>

namespace tandem {

/// The elements of a buffer that a chunk of a dispatch touches. It is always one run of elements.
///
/// Besides `whole`, `each`, `rows` and `halo(n)`, a footprint can be a `Range` of elements, the same for every chunk,
/// or a function `Range(const Chunk&)`. A function must give a larger chunk at least the elements of its parts, and,
/// for an access that writes, must give separate chunks separate elements.
///
/// The function of a `writes` may narrow once, while a host task named in `after` runs, for output whose place that
/// task computes. Until then it must give every chunk all that it may come to, and other threads may call it meanwhile.
class Footprint {
public:
    enum class Kind { whole, range, each, rows, function };

    constexpr Footprint() = default;
    constexpr Footprint(Range elements) : kind_(Kind::range), elements_(elements) {}
    constexpr explicit Footprint(Kind kind, Index halo = 0) : kind_(kind), halo_(halo) {}

    template <class Function>
    Footprint(Function function) requires std::is_invocable_r_v<Range, const Function&, const Chunk&>
        : kind_(Kind::function) {
        static_assert(std::is_trivially_copyable_v<Function> && sizeof(Function) <= sizeof(captures_) &&
                          alignof(Function) <= alignof(Index),
                      "a footprint function may capture up to 32 bytes of numbers, pointers and references");
        new (captures_) Function(function);
        call_ = [](const void* captures, const Chunk& chunk) -> Range {
            return (*static_cast<const Function*>(captures))(chunk);
        };
    }

    /// The elements of a buffer of `shape` that `chunk` touches.
    Range of(const Chunk& chunk, const Shape& shape) const;

    /// Whether a smaller chunk touches fewer elements.
    bool follows_chunk() const { return kind_ != Kind::whole && kind_ != Kind::range; }

    /// Whether separate chunks touch separate elements, so that several devices may write.
    bool separates_chunks() const { return follows_chunk() && halo_ == 0; }

    /// Whether the items cover all of `of(chunk, shape)`. A grid that is narrower than its buffer leaves gaps.
    bool is_dense(const Shape& grid, const Shape& shape) const;

    Kind kind() const { return kind_; }
    bool has_halo() const { return halo_ != 0; }

    /// Why the footprint of `grid` does not fit a buffer of `shape`, or null if it does.
    const char* misfit(const Shape& grid, const Shape& shape) const;

private:
    Kind kind_ = Kind::whole;
    Index halo_ = 0;
    Range elements_;
    Range (*call_)(const void*, const Chunk&) = nullptr;
    alignas(Index) std::byte captures_[32] = {};
};

/// The whole buffer. A dispatch that writes it stays on one device.
inline constexpr Footprint whole{};

/// The element at each item's own index: `view[item]`.
inline constexpr Footprint each{Footprint::Kind::each};

/// The buffer's slices (the rows of a matrix) whose numbers are those of the chunk's slices.
inline constexpr Footprint rows{Footprint::Kind::rows};

/// `each`, and `radius` more slices on either side as far as the buffer goes. For reading only.
constexpr Footprint halo(Index radius) {
    return Footprint{Footprint::Kind::each, radius};
}

namespace detail {

/// The shape by which the items of `grid` index a buffer: a one-dimensional buffer takes on the grid's rows.
Shape indexing_shape(const Shape& grid, const Shape& buffer);

}  // namespace detail
}  // namespace tandem
