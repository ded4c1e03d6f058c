#pragma once

// What the launcher of a parallel job tells about this process.

#include <tandem/devices/node_share.hpp>

#include "power/sysfs.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <tuple>

namespace tandem::detail::launcher {

inline std::string variable(const char* name) {
    const char* text = std::getenv(name);
    return text != nullptr ? text : "";
}

/// -1 if it is not set.
inline int number(const char* name) {
    const std::string text = variable(name);
    return text.empty() ? -1 : static_cast<int>(std::clamp(std::strtol(text.c_str(), nullptr, 10), -1L, 1L << 20));
}

inline std::vector<std::string> split(const std::string& text, char separator) {
    std::vector<std::string> parts;
    std::istringstream stream{text};
    for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
    return parts;
}

/// Empty if the file may not be read.
inline std::string process_file(pid_t process, const char* name) {
    return sysfs::text("/proc/" + std::to_string(process) + "/" + name).value_or("");
}

/// The tasks of this step on this node, or only the script in a batch job. The other counts are those of the whole
/// allocation, or are inherited by a job that a task submits.
inline NodeShare ask_slurm() {
    NodeShare share{number("SLURM_LOCALID"), static_cast<int>(split(variable("SLURM_GTIDS"), ',').size())};
    const std::string per_task = variable("SLURM_GPUS_PER_TASK");  // [TYPE:]COUNT
    const long each = std::clamp(std::strtol(&per_task[per_task.rfind(':') + 1], nullptr, 10), 0L, 1L << 10);
    share.node_gpus = std::max({number("SLURM_GPUS_ON_NODE"), static_cast<int>(each * share.ranks),
                                static_cast<int>(split(variable("SLURM_STEP_GPUS"), ',').size())});
    return share;
}

/// PMIx has no variables for a rank's place on its node, so its server is asked, through the library if there is one.
inline NodeShare ask_pmix() {
    // Laid out as pmix_proc_t, and as the start of pmix_value_t.
    struct Process {
        char job[256];
        std::uint32_t rank;
    };
    struct Value {
        std::uint16_t type;
        union alignas(void*) {
            std::uint16_t uint16;
            std::uint32_t uint32;
        } data;
    };
    enum : std::uint16_t { uint16_type = 13, uint32_type = 14 };
    constexpr std::uint32_t whole_job = UINT32_MAX - 1;

    // It stays loaded, for MPI to use or for its own threads to end.
    void* library = dlopen("libpmix.so.2", RTLD_NOW | RTLD_GLOBAL);
    if (library == nullptr) return {-1};
    const auto call = [&]<class... Arguments>(const char* name, Arguments... arguments) {
        auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
        return function != nullptr && function(arguments...) == 0;
    };
    const auto get = [&](const Process& process, const char* key) {
        Value* value = nullptr;
        if (!call("PMIx_Get", &process, key, nullptr, std::size_t{0}, &value) || value == nullptr) return -1;
        const int found = value->type == uint16_type   ? value->data.uint16
                          : value->type == uint32_type ? static_cast<int>(value->data.uint32)
                                                       : -1;
        std::free(value);
        return found;
    };
    NodeShare share{-1};
    if (Process process{}; call("PMIx_Init", &process, nullptr, std::size_t{0})) {
        share.rank = get(process, "pmix.lrank");
        process.rank = whole_job;
        share.ranks = get(process, "pmix.local.size");
    }
    // Open MPI cannot start once PMIx has been ended, and a server takes a rank that never ends it for one that
    // crashed.
    static const auto finalize = reinterpret_cast<int (*)(const void*, std::size_t)>(dlsym(library, "PMIx_Finalize"));
    static const pid_t client = getpid();
    std::ignore = std::atexit([] {
        if (finalize != nullptr && getpid() == client) finalize(nullptr, 0);
    });
    return share;
}

enum class Kind { open_mpi, mpich, slurm, pmix };

struct Rank {
    Kind launcher;
    /// One that the launcher sets for its ranks.
    const char* variable;
    NodeShare share;
};

/// Nothing if this process is no rank. Slurm comes last, since it may have started one of the other launchers.
inline std::optional<Rank> own_rank() {
    const auto is_valid = [](const NodeShare& share) { return share.rank >= 0 && share.rank < share.ranks; };
    const auto from = [](Kind kind, const char* rank, const char* ranks) {
        return Rank{kind, rank, {number(rank), number(ranks)}};
    };
    for (const Rank& rank : {from(Kind::open_mpi, "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"),
                             from(Kind::mpich, "MPI_LOCALRANKID", "MPI_LOCALNRANKS")}) {
        if (is_valid(rank.share)) return rank;
    }
    if (number("PMIX_RANK") >= 0 && !variable("PMIX_NAMESPACE").starts_with("slurm.")) {
        static const NodeShare share = ask_pmix();
        if (is_valid(share)) return Rank{Kind::pmix, "PMIX_RANK", share};
    }
    const Rank task{Kind::slurm, "SLURM_LOCALID", ask_slurm()};
    return is_valid(task.share) ? std::optional{task} : std::nullopt;
}

/// The nearest ancestor that is no rank itself, as a script or profiler around this program is.
inline pid_t process_of(const Rank& rank) {
    const std::string entry = '\0' + std::string{rank.variable} + '=';
    for (pid_t process = getppid();;) {
        const std::string status = process_file(process, "status");
        const std::size_t parent = status.find("\nPPid:");
        const bool is_rank = ('\0' + process_file(process, "environ")).find(entry) != std::string::npos;
        if (!is_rank || parent == std::string::npos) return process;
        process = static_cast<pid_t>(std::strtol(&status[status.find(':', parent) + 1], nullptr, 10));
    }
}

/// Some cores, and a rank's place among those that have the same ones.
struct SharedCores {
    /// 0 or less: not known.
    int count;
    NodeShare share;
};

/// Slurm lists the masks to which it has bound the node's tasks, such as "0x0F,0xF0", and repeats them if they are few.
inline SharedCores slurm_cores(const NodeShare& share) {
    const std::vector<std::string> masks = split(variable("SLURM_CPU_BIND_LIST"), ',');
    if (masks.empty() || !variable("SLURM_CPU_BIND_TYPE").ends_with("mask_cpu:"))
        return {number("SLURM_CPUS_ON_NODE"), share};
    const std::string& own = masks[share.rank % masks.size()];
    SharedCores cores{0, {0, 1}};
    for (const char digit : own) cores.count += std::popcount(std::strtoul(std::string{digit}.c_str(), nullptr, 16));
    for (int rank = 0; rank < share.ranks; ++rank) {
        if (rank == share.rank || masks[rank % masks.size()] != own) continue;
        ++cores.share.ranks;
        if (rank < share.rank) ++cores.share.rank;
    }
    return cores;
}

/// Whether an argument of Open MPI's `mpirun`, or a variable with its value, chooses a binding or a mapping.
inline bool is_binding_choice(std::string_view word) {
    // A file of further options may hold one.
    constexpr std::string_view options[] = {
        "bind-to",       "bindto",        "bind-to-core", "bind-to-socket", "map-by", "mapby", "cpu-list", "cpu-set",
        "cpus-per-proc", "cpus-per-rank", "npersocket",   "rankfile",       "rf",     "app",   "tune"};
    constexpr std::string_view parameters[] = {
        // Open MPI 4
        "hwloc_base_binding_policy", "hwloc_base_bind_to_core", "hwloc_base_bind_to_socket", "hwloc_base_cpu_list",
        "hwloc_base_cpu_set", "orte_rankfile", "rmaps_base_cpus_per_rank", "rmaps_base_mapping_policy",
        "rmaps_ppr_n_persocket",
        // Open MPI 5
        "bindto", "hwloc_default_binding_policy", "hwloc_default_cpu_list", "mapby", "rmaps_default_mapping_policy"};
    word = word.substr(0, word.find('='));
    if (word.starts_with('-')) return std::ranges::count(options, word.substr(word.starts_with("--") ? 2 : 1)) > 0;
    if (const std::size_t mark = word.find("_MCA_"); mark != std::string_view::npos) word.remove_prefix(mark + 5);
    return std::ranges::count(parameters, word) > 0;
}

/// Whether it is sure that nobody has chosen how Open MPI, as this process, binds its ranks.
inline bool binds_by_default(pid_t open_mpi) {
    for (char** entry = environ; *entry != nullptr; ++entry) {
        if (is_binding_choice(*entry)) return false;
    }
    if (variable("PRTE_LAUNCHED").empty()) return true;
    // Version 5 does not pass the choice on to the ranks. Only `mpirun` shows it, and its daemons on other nodes do
    // not.
    const std::string name = process_file(open_mpi, "comm");
    if (name != "prterun" && name != "mpirun" && name != "mpiexec") return false;
    return std::ranges::all_of(std::initializer_list<const char*>{"cmdline", "environ"}, [&](const char* file) {
        const std::vector<std::string> words = split(process_file(open_mpi, file), '\0');
        return !words.empty() && std::ranges::none_of(words, is_binding_choice);
    });
}

}  // namespace tandem::detail::launcher
