#pragma once

#include "model/quick_model.hpp"
#include "model/reference.hpp"
#include "search_job.hpp"
#include "tuning.hpp"
#include "workgroup/unrolling.hpp"
#include "workgroup/votes.hpp"

#include <tandem/devices/warp.hpp>

#include <algorithm>
#include <cstdint>

/// Voting for many windows: all lanes of a warp are at the same tree, each with windows of its own.
namespace tandem::haar::workgroup {

/// The windows that a lane takes through some trees together, to share the reading of their nodes.
template <int capacity>
struct Voters {
    static_assert(capacity % tuning::windows_per_step == 0);

    /// Calls `function(index)` for the first `count` windows, which is a multiple of `windows_per_step`. The loop
    /// unrolls, so the arrays stay in registers.
    template <class Function>
    TANDEM_INLINE static void for_each(int count, Function function) {
        TANDEM_HAAR_UNROLL
        for (int index = 0; index < capacity; ++index) {
            if (index != 0 && index % tuning::windows_per_step == 0 && index >= count) return;
            function(index);
        }
    }

    Window windows[capacity];
    std::int32_t totals[capacity] = {};
};

/// Stumps that the lanes of a warp hold, one each, and tell the others in turn. If every lane read them all, a sixth of
/// the traffic to scratch and cache would be theirs, and each corner would take an addition.
class HeldStumps {
public:
    TANDEM_INLINE HeldStumps(const Warp& warp, const QuickNode* stumps, int count) : warp_(warp) {
        warp.for_each_lane([&](int lane) {
            const QuickNode stump = stumps[std::min(lane, count - 1)];
            for (int corner = 0; corner < QuickNode::max_corners; ++corner) {
                corner_bytes_[corner][lane] = stump.corner(corner) * sizeof(std::uint32_t);
            }
            weights_[lane] = stump.weight();
            thresholds_[lane] = stump.threshold;
            votes_[lane] = stump.left;
        });
    }

    /// Adds the votes of the stumps from `next` to `end`, which have this shape, and advances `next`.
    template <Shape shape, int capacity>
    TANDEM_INLINE void vote(int& next, int end, PerLane<Voters<capacity>>& voters, int count) const {
        constexpr int corners = shape == Shape::edge ? 6 : shape == Shape::stripe ? 8 : 9;
        TANDEM_HAAR_DO_NOT_UNROLL
        for (; next < end; ++next) {
            unsigned bytes[corners];
            for (int corner = 0; corner < corners; ++corner)
                bytes[corner] = warp_.broadcast(corner_bytes_[corner], next);
            const int weight = warp_.broadcast(weights_, next);
            const float threshold = warp_.broadcast(thresholds_, next);
            const std::int32_t vote = warp_.broadcast(votes_, next);
            warp_.for_each_lane([&](int lane) {
                Voters<capacity>::for_each(count, [&](int index) {
                    const Window& window = voters[lane].windows[index];
                    const auto entry = [&](int corner) { return *add_bytes(window.entries, bytes[corner]); };
                    if (is_below(sum<shape>(weight, entry), window.normalizer, threshold))
                        voters[lane].totals[index] += vote;
                });
            });
        }
    }

private:
    template <Shape shape, class Entry>
    TANDEM_INLINE static std::uint32_t sum(int weight, Entry c) {
        if constexpr (shape == Shape::edge) {
            return c(0) + c(1) - c(2) - c(3) + weight * (c(4) - c(5));
        } else if constexpr (shape == Shape::stripe) {
            return c(0) + c(1) - c(2) - c(3) + weight * (c(4) - c(5) + c(6) - c(7));
        } else {
            return weight * (c(0) + c(1) + c(2) + c(3) - 2 * (c(4) + c(5) + c(6) + c(7)) + 4 * c(8));
        }
    }

    const Warp& warp_;
    PerLane<unsigned> corner_bytes_[QuickNode::max_corners];
    PerLane<int> weights_;
    PerLane<float> thresholds_;
    PerLane<std::int32_t> votes_;
};

/// Adds the votes of the stage's trees from `first` to `end` to the first `count` windows of each lane.
template <Trees trees, int capacity>
TANDEM_INLINE void add_votes(const Warp& warp, const SearchJob& job, const QuickStage& stage, int first, int end,
                             PerLane<Voters<capacity>>& voters, int count) {
    const QuickNode* const roots = job.quick_nodes + stage.first_root;
    if constexpr (trees == Trees::haar_stumps) {
        TANDEM_HAAR_DO_NOT_UNROLL
        for (; first < end; first += warp.size()) {
            const int held = std::min(end - first, warp.size());
            const HeldStumps stumps{warp, roots + first, held};
            int next = 0;
            stumps.vote<Shape::edge>(next, std::min(stage.first_stripe - first, held), voters, count);
            stumps.vote<Shape::stripe>(next, std::min(stage.first_checker - first, held), voters, count);
            stumps.vote<Shape::checker>(next, held, voters, count);
        }
    } else {
        warp.for_each_lane([&](int lane) {
            TANDEM_HAAR_DO_NOT_UNROLL
            for (int tree = first; tree < end; ++tree) {
                const QuickNode root = roots[tree];
                Voters<capacity>::for_each(count, [&](int index) {
                    voters[lane].totals[index] += vote_of_tree<trees>(root, voters[lane].windows[index], job);
                });
            }
        });
    }
}

}  // namespace tandem::haar::workgroup
