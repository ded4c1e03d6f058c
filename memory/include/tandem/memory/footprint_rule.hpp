#pragma once

#include <tandem/devices/launch_check.hpp>
#include <tandem/queues/region.hpp>

#include <cstddef>
#include <cstdint>
#include <new>
#include <string>
#include <type_traits>
#include <utility>

namespace tandem {

/// The width of a halo along one dimension: the same on both sides, or `{before, after}`.
struct Sides {
    Index before;
    Index after;

    constexpr Sides(Index both = 0) : before(both), after(both) {}
    constexpr Sides(Index at_lower_indices, Index at_higher_indices)
        : before(at_lower_indices), after(at_higher_indices) {}

    friend constexpr bool operator==(Sides, Sides) = default;
};

namespace detail {

/// `region` is a range or a box.
enum class FootprintKind : std::uint8_t { whole, region, each, rows, columns, function };

/// What a Footprint holds: the way from a chunk to its elements.
class FootprintRule {
public:
    constexpr FootprintRule() : halo_{} {}
    constexpr explicit FootprintRule(const Region& region) : kind_(FootprintKind::region), region_(region) {}
    constexpr explicit FootprintRule(FootprintKind kind, Sides x = {}, Sides y = {}, Sides z = {})
        : kind_(kind), halo_{{x, y, z}} {}

    template <class Function>
    FootprintRule(std::in_place_t /*tag*/, Function function) : kind_(FootprintKind::function), function_{} {
        static_assert(std::is_trivially_copyable_v<Function> && sizeof(Function) <= sizeof(Call::captures) &&
                          alignof(Function) <= alignof(Index),
                      "a footprint function may capture up to 64 bytes of numbers, pointers and references");
        new (function_.captures) Function(function);
        function_.call = [](const void* captures, const Chunk& chunk) -> Region {
            return (*static_cast<const Function*>(captures))(chunk);
        };
    }

    constexpr FootprintRule periodic() const {
        FootprintRule copy = *this;
        copy.is_periodic_ = true;
        return copy;
    }

    /// The elements that `chunk` touches in a buffer.
    Region of(const Chunk& chunk, const Layout& layout) const;
    /// Whether a smaller chunk touches fewer elements.
    bool follows_chunk() const { return kind_ != FootprintKind::whole && kind_ != FootprintKind::region; }
    /// Whether separate chunks touch separate elements, so that several devices may write.
    bool separates_chunks() const { return follows_chunk() && !has_halo(); }
    /// Whether `of` gives no more than the footprint. It does for a box of a buffer that only the grid gives rows.
    bool is_exact(const Chunk& chunk, const Layout& layout) const;
    /// How a launch of `chunk` is held to it.
    LaunchCheck::Access check(const Chunk& chunk, const Layout& layout) const;
    /// The items that it never takes round the ends of a buffer.
    Box interior(const Chunk& chunk, const Layout& layout) const;

    /// Tells rules of different functions apart.
    std::uintptr_t function_id() const {
        return kind_ == FootprintKind::function ? reinterpret_cast<std::uintptr_t>(function_.call) : 0;
    }
    FootprintKind kind() const { return kind_; }
    bool is_periodic() const { return is_periodic_; }
    Sides halo(int dimension) const { return kind_ == FootprintKind::each ? halo_.sides[dimension] : Sides{}; }
    bool has_halo() const { return halo(0) != Sides{} || halo(1) != Sides{} || halo(2) != Sides{}; }

    /// Why the footprint of a whole grid does not fit a buffer. Empty if it does.
    std::string misfit(const Chunk& all, const Layout& layout) const;

private:
    struct Halo {
        Sides sides[3];
    };
    struct Call {
        Region (*call)(const void*, const Chunk&);
        alignas(Index) std::byte captures[64];
    };

    Region of_items(const Chunk& chunk, const Layout& indexed) const;
    std::string misfit_of_items(const Chunk& all, const Layout& layout) const;

    FootprintKind kind_ = FootprintKind::whole;
    bool is_periodic_ = false;
    union {
        Halo halo_;
        Region region_;
        Call function_;
    };
};

/// How the items of a grid index a buffer: a one-dimensional buffer takes on the grid's rows.
Layout indexing_layout(const Chunk& chunk, const Layout& buffer);

}  // namespace detail
}  // namespace tandem
