#pragma once

#include <tandem/devices/item.hpp>
#include <tandem/devices/launch_check.hpp>
#include <tandem/queues/grid.hpp>

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

namespace tandem::detail {

enum class FootprintKind : std::uint8_t { whole, range, each, rows, function };

/// What a Footprint holds: the way from a chunk to its elements.
class FootprintRule {
public:
    constexpr FootprintRule() = default;
    constexpr explicit FootprintRule(Range elements) : kind_(FootprintKind::range), elements_(elements) {}
    constexpr explicit FootprintRule(FootprintKind kind, Index halo = 0) : kind_(kind), halo_(halo) {}

    template <class Function>
    FootprintRule(std::in_place_t /*tag*/, Function function) : kind_(FootprintKind::function) {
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
    bool follows_chunk() const { return kind_ != FootprintKind::whole && kind_ != FootprintKind::range; }

    /// Whether separate chunks touch separate elements, so that several devices may write.
    bool separates_chunks() const { return follows_chunk() && halo_ == 0; }

    /// Whether the items cover all of `of(chunk, shape)`. A grid that is narrower than its buffer leaves gaps.
    bool is_dense(const Shape& grid, const Shape& shape) const;

    /// `of` as a formula, if it is one, short of the buffer's ends.
    Reach reach(const Shape& grid, const Shape& shape) const;

    /// Tells rules of different functions apart.
    std::uintptr_t function_id() const { return reinterpret_cast<std::uintptr_t>(call_); }
    FootprintKind kind() const { return kind_; }
    bool has_halo() const { return halo_ != 0; }
    Index halo() const { return halo_; }

    /// Why the footprint of `grid` does not fit a buffer of `shape`, or null if it does.
    const char* misfit(const Shape& grid, const Shape& shape) const;

private:
    FootprintKind kind_ = FootprintKind::whole;
    Index halo_ = 0;
    Range elements_;
    Range (*call_)(const void*, const Chunk&) = nullptr;
    alignas(Index) std::byte captures_[32] = {};
};

/// The shape by which the items of `grid` index a buffer: a one-dimensional buffer takes on the grid's rows.
Shape indexing_shape(const Shape& grid, const Shape& buffer);

}  // namespace tandem::detail
