#pragma once

// Holds a launch to its footprints.
//
// A forgotten halo does harm only where a chunk ends, and the next plan may end it anywhere. So a checked item or
// workgroup sees *narrowed* views: the footprints that its own slices would have as a chunk. A GPU runs all of a launch
// so. A host thread, whose loops would no longer vectorise, runs so only the edges of the pieces that it takes.

#include <tandem/devices/launch.hpp>

#include <cstdint>
#include <functional>
#include <vector>

namespace tandem::detail {

/// How a footprint follows a chunk's slices: along one of its dimensions, with some more before and after them.
struct Reach {
    /// Negative: it does not, or not by this formula.
    int dimension = -1;
    Index before = 0;
    Index after = 0;
};

struct LaunchCheck {
    struct Access {
        Index element_bytes = 0;
        /// As the view is indexed, and the launch's footprint in that.
        Layout layout = {};
        Region footprint = {};
        /// The footprint of a smaller chunk. Empty if it is the same for all.
        std::function<Region(const Chunk&)> footprint_of = {};
        /// The same for a GPU, which cannot call that.
        Reach reach = {};
        /// The kernel is held to setting every element, for which host threads note those that it indexes.
        bool must_set_all = false;
        std::vector<std::uint8_t> touched = {};
    };

    /// By binding.
    std::vector<Access> accesses;
    /// Host threads check between the edges too.
    bool is_complete = false;
};

/// A host thread's way through a launch that has a check.
class CheckedRunner {
public:
    /// `checked` and `unchecked` are entries for `body`. Without the second, units between edges are checked in line.
    CheckedRunner(const Launch& launch, Body body, HostEntry checked, HostEntry unchecked, const HostThread& thread);

    /// Runs a piece: first `head` units at its start and `tail` at its end, narrowed, and then those between. So an
    /// index that runs out of its buffer at either end is caught before any unchecked item has used it.
    /// Throws Violation, and what the kernel throws.
    void run(Range units, Index head, Index tail) const;

    /// The units that make an edge worth checking.
    Index edge_units() const { return body_ == Body::item ? 8 : 1; }

private:
    void run_narrowed(Range units) const;
    void run_within(Range slices, Range units, Checking checking) const;

    const Launch& launch_;
    Body body_;
    HostEntry checked_;
    HostEntry unchecked_;
    const HostThread& thread_;
};

/// Fills the footprints that the kernel must set with a pattern. They must be in host memory.
void poison_overwritten(const Launch& launch);

/// After the launch's first `slices` have run: throws a Violation if some of that pattern is left in their footprints.
void verify_overwritten(const Launch& launch, Range slices);

}  // namespace tandem::detail
