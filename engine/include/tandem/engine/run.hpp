#pragma once

#include <tandem/devices/cpu/cpu_job.hpp>
#include <tandem/devices/launch_check.hpp>
#include <tandem/engine/actor.hpp>
#include <tandem/engine/work.hpp>

#include <boost/intrusive/slist.hpp>

#include <memory>
#include <vector>

namespace tandem::detail {

/// What one chunk on an accelerator appends to one list.
struct Segment {
    /// In elements.
    Index room = 0;
    /// The dispatch promised to stay within the room.
    bool is_bounded = false;
    bool is_on_host = false;
    /// It became the list's only window before the kernel ran.
    bool is_adopted = false;
    Block elements;
    Block counter;
    /// The host's copy of the counter, valid once the chunk has completed.
    Block counted;

    std::uint64_t* count_on_device() const { return reinterpret_cast<std::uint64_t*>(counter.data()); }
    Index count() const { return *reinterpret_cast<const Index*>(counted.data()); }
};

/// One chunk of a task on one device, from the plan to its end. Whoever it was last sent to has it to itself.
struct Run : Message, TemporarySource, boost::intrusive::slist_base_hook<> {
    Run() : Message(Kind::run) {}

    /// Fills in the launch, the footprints and the uses. Throws Error for a faulty footprint function.
    void open(Work& of, DeviceId on, Range chunk);
    /// Has the data that follows its chunk only pass through its accelerator.
    void let_data_pass();
    /// Has its windows made large enough for the data of these slices.
    void make_room_for(Range kept);
    /// Adds a run of a later kernel, which is to be carried out with this one. That one's uses become part of its own.
    void take_along(Run& run);
    /// Fills in the bindings, and those of the later runs, once the uses have their addresses.
    void bind();
    /// Gives the launch room for so many reports of violations, on an accelerator. Throws Error.
    void open_reports(Index count);
    Violation* report(std::size_t number) const { return reinterpret_cast<Violation*>(reports.data()) + number; }
    /// Gives back the memory that it took on devices.
    void close();

    bool is_whole() const { return slices == work->all_slices(); }
    void* allocate_temporary(Index bytes) final;

    Memory* memory = nullptr;
    Work* work = nullptr;
    /// Is sent the run when that has ended.
    Actor* owner = nullptr;
    std::size_t slot = 0;
    DeviceId device = cpu_device;
    /// Those of the launch, less any that the CPU has given back since.
    Range slices;
    /// The same on the scale of the split.
    Range positions;
    Launch launch;
    /// That of the launch, or one for each step of a fused task; and where an accelerator reports on each.
    std::vector<LaunchCheck> checks;
    Block reports;

    /// One of each for every parameter. An append has an empty use, and only an append on an accelerator has a segment.
    std::vector<Region> footprints;
    std::vector<Use> uses;
    std::vector<Binding> bindings;
    std::vector<std::shared_ptr<Segment>> segments;
    /// What the updated footprints held before the first attempt, in case a list overflows.
    std::vector<Block> backups;
    /// By parameter, where on the host it leaves its totals unless it fills their buffers itself.
    std::vector<Block> totals;
    bool fills_totals = false;
    /// It waits until no other chunk is under way, as it must if they write the same element.
    bool takes_turns = false;
    bool passes = false;
    Passage passage;
    /// See Tiling.
    std::vector<Run*> later;
    /// What a native body has asked for.
    std::vector<Block> temporaries;
    /// Those of the steps of a fused task.
    std::vector<Binding> step_bindings;

    /// On an accelerator: where its kernel ends, and where its passage is done with.
    Fence fence;
    Fence sent_out;
    /// On the CPU: the job, and the most threads that may work on it.
    CpuJob job;
    int threads = 1;

    bool is_timed = false;
    Timing timing;
    double issue_time = 0;
    double end_time = 0;
    /// It had its device to itself and needed no copy, so the time from issue to end is its own.
    bool is_undisturbed = false;
};

using RunList = boost::intrusive::slist<Run, boost::intrusive::cache_last<true>>;

inline Run& pop(RunList& runs) {
    Run& first = runs.front();
    runs.pop_front();
    return first;
}

/// All but the addresses, for a view of `footprint` in a chunk of a grid.
Binding binding_of(const Region& footprint, const Layout& layout, const Chunk& chunk);

/// Memory that `device` can reach: its own if that is wanted and it has room, else the host's. Throws Error.
Block reachable_block(Memory& memory, DeviceId device, Index bytes, bool& on_host);

}  // namespace tandem::detail
