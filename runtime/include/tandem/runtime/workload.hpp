#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/memory/placement.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tandem {

/// What a program asked of a runtime, and what its kernels cost there: enough for the lab's simulator to play it on
/// another machine. The lists refer to each other by position.
struct Workload {
    /// A device of the recording machine. The rates are peaks, estimated from its make.
    struct Device {
        DeviceKind kind = DeviceKind::cpu;
        std::string model = {};
        int units = 1;
        double operations_per_second = 1;
        double memory_bytes_per_second = 1;
        /// For memory that it reaches zero-copy.
        double host_bytes_per_second = 1;
        /// Its last level of cache. 0: not known.
        double cache_bytes = 0;
        double cache_bytes_per_second = 0;
    };

    struct Buffer {
        /// What it holds before the first step: values in the host's memory, none, or the caller's own memory.
        enum class Start { filled, blank, wrapped };

        Index bytes = 0;
        Placement placement = Placement::automatic;
        Start start = Start::filled;
    };

    /// Dispatches of one kernel that are alike in size.
    struct Kernel {
        std::string name = {};
        /// By device, without copies. Empty where it never ran.
        std::vector<std::optional<double>> seconds_per_work = {};
        /// The accelerators reached its data zero-copy.
        bool zero_copy = false;
        /// On the CPU, summed over its threads. Empty: all of them were busy all the time.
        std::optional<double> thread_seconds_per_work = {};
        /// The chunks in which an accelerator ran a dispatch. The time of each includes its launch.
        double launches = 1;
        /// Its items work together in groups.
        bool has_workgroups = false;
        /// On the first accelerator, in another run in which that reached all data zero-copy.
        std::optional<double> zero_copy_seconds_per_work = {};
    };

    struct Access {
        int buffer = 0;
        AccessMode mode = AccessMode::read;
        Range bytes = {};
        /// A part of the grid touches the same part of `bytes`, and so many more on either side.
        bool follows_chunk = false;
        Index halo_bytes = 0;
    };

    struct Step {
        /// A host access and a wait hold up the host. A marker only orders.
        enum class Kind { kernel, host_task, host_access, marker, wait };

        Kind kind = Kind::kernel;
        /// What the host spent on its own since the step before.
        double delay_seconds = 0;
        std::vector<Access> accesses = {};
        /// The earlier steps that it follows, besides those that its accesses conflict with.
        std::vector<int> after = {};
        bool follows_all = false;

        /// Of a host task.
        double seconds = 0;

        // Of a kernel.
        int kernel = 0;
        Index items = 1;
        Index slices = 1;
        /// The slices at whose multiples devices may share it, and the pieces that CPU threads may.
        Index granule = 1;
        Index cpu_pieces = 1;
        /// Items times the work hint.
        double work = 1;
        bool divisible = true;
        bool may_use_cpu = true;
        bool may_use_accelerators = true;
    };

    std::vector<Device> devices = {};
    std::vector<Buffer> buffers = {};
    std::vector<Kernel> kernels = {};
    std::vector<Step> steps = {};

    /// Throws Error, naming the place, if a figure is impossible or a position leads nowhere.
    void validate() const;

    /// The file format of TANDEM_RECORD. `parse` and `load` throw Error.
    std::string to_text() const;
    static Workload parse(std::string_view text);
    static Workload load(const std::filesystem::path& file);
};

}  // namespace tandem
