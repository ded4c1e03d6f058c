#include "cpu/cores.hpp"

#include <tandem/devices/node_share.hpp>
#include <tandem/queues/forks.hpp>
#include <tandem/queues/range.hpp>

#include "power/sysfs.hpp"

#include <oneapi/tbb/global_control.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>

namespace tandem {
namespace {

namespace fs = std::filesystem;

/// The rank on the node and the number of those, from Open MPI and from MPICH.
constexpr std::pair<const char*, const char*> share_variables[] = {
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"}, {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"}};
constexpr int unlimited = std::numeric_limits<int>::max();

/// Empty if the system does not tell.
std::vector<int> cores_of(pid_t process) {
    cpu_set_t mask;
    std::vector<int> cores;
    if (sched_getaffinity(process, sizeof mask, &mask) != 0) return cores;
    for (int core = 0; core < CPU_SETSIZE; ++core) {
        if (CPU_ISSET(core, &mask)) cores.push_back(core);
    }
    return cores;
}

/// The nearest ancestor that is no rank itself, as a script or profiler around this program is.
pid_t launcher() {
    for (pid_t process = getppid();;) {
        const fs::path folder = "/proc/" + std::to_string(process);
        const std::string variables = detail::sysfs::text(folder / "environ").value_or("");
        const std::string status = detail::sysfs::text(folder / "status").value_or("");
        const std::size_t parent = status.find("\nPPid:");
        const auto is_set = [&](const auto& names) { return variables.find(names.first) != std::string::npos; };
        if (std::ranges::none_of(share_variables, is_set) || parent == std::string::npos) return process;
        process = static_cast<pid_t>(std::strtol(&status[status.find(':', parent) + 1], nullptr, 10));
    }
}

fs::path sysfs_root() {
    const char* root = std::getenv("TANDEM_SYSFS");
    return root != nullptr ? root : "/sys";
}

/// Version 2 has "QUOTA PERIOD" or "max PERIOD" in one file. Version 1 has a file for each, and -1 for no quota.
int quota_in(const std::string& group) {
    double quota = 0;
    double period = 0;
    if (std::ifstream both{group + "/cpu.max"}) {
        both >> quota >> period;
    } else if (std::ifstream{group + "/cpu.cfs_quota_us"} >> quota) {
        std::ifstream{group + "/cpu.cfs_period_us"} >> period;
    }
    return quota > 0 && period > 0 ? static_cast<int>(std::min(std::ceil(quota / period), 1e6)) : unlimited;
}

/// A container sees its own group as the root, so the path may lead nowhere. All groups above it count as well.
int quota_cores() {
    int cores = unlimited;
    std::ifstream groups{"/proc/self/cgroup"};
    for (std::string number, controllers, path;
         std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
        if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
        // Strings, since libstdc++ 12 frees memory twice if joining two paths runs out of it.
        std::string group = sysfs_root().string() + (controllers.empty() ? "/fs/cgroup" : "/fs/cgroup/cpu");
        cores = std::min(cores, quota_in(group));
        for (const fs::path& part : fs::path{path}.relative_path())
            cores = std::min(cores, quota_in(group += "/" + part.string()));
    }
    return cores;
}

Range part_of(Index count, const NodeShare& share) {
    const Index first = count * share.rank / share.ranks;
    return {first, std::max(count * (share.rank + 1) / share.ranks, first + 1)};
}

}  // namespace

NodeShare NodeShare::of_this_process() {
    for (const auto& [rank_name, ranks_name] : share_variables) {
        const auto number = [](const char* name) {
            const char* text = std::getenv(name);
            return text != nullptr ? static_cast<int>(std::clamp(std::strtol(text, nullptr, 10), -1L, 1L << 20)) : -1;
        };
        const NodeShare share{number(rank_name), number(ranks_name)};
        if (share.rank >= 0 && share.rank < share.ranks) return share;
    }
    return {};
}

void NodeShare::take_cores() const {
    const bool was_launched = ranks > 1 || std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr;
    const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
    constexpr const char* choices[] = {"OMPI_MCA_hwloc_base_binding_policy",   "OMPI_MCA_hwloc_base_bind_to_core",
                                       "OMPI_MCA_hwloc_base_bind_to_socket",   "OMPI_MCA_hwloc_base_cpu_list",
                                       "OMPI_MCA_hwloc_base_cpu_set",          "OMPI_MCA_orte_rankfile",
                                       "OMPI_MCA_rmaps_base_cpus_per_rank",    "OMPI_MCA_rmaps_base_mapping_policy",
                                       "OMPI_MCA_rmaps_ppr_n_persocket",       "PRTE_MCA_hwloc_default_binding_policy",
                                       "PRTE_MCA_rmaps_default_mapping_policy"};
    if (!was_launched || std::ranges::any_of(choices, is_set)) return;
    const std::vector<int> cores = cores_of(launcher());
    if (cores.empty()) return;

    // The threads of one core, and the cores of one package, go to the same rank.
    std::vector<std::tuple<double, double, int>> places;
    for (const int core : cores) {
        const fs::path topology = sysfs_root() / "devices/system/cpu" / ("cpu" + std::to_string(core)) / "topology";
        places.emplace_back(detail::sysfs::number(topology / "physical_package_id").value_or(0),
                            detail::sysfs::number(topology / "core_id").value_or(0), core);
    }
    std::ranges::sort(places);
    cpu_set_t mask;
    CPU_ZERO(&mask);
    const Range own = part_of(std::ssize(places), *this);
    for (Index place = own.first; place < own.last; ++place) CPU_SET(std::get<int>(places[place]), &mask);
    sched_setaffinity(0, sizeof mask, &mask);  // If that is refused, the launcher's binding stays.
}

namespace detail {

int pool_threads() {
    return static_cast<int>(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
}

int available_cores() {
    const NodeShare share = NodeShare::of_this_process();
    const auto count = [](pid_t process) { return std::ssize(cores_of(process)); };
    Index cores = part_of(quota_cores(), share).size();
    if (const Index own = count(getpid()); own > 0) cores = std::min(cores, own);
    if (share.ranks > 1) cores = std::min(cores, part_of(std::max(count(launcher()), count(0)), share).size());
    // The parent's threads may have held oneTBB's locks.
    if (fork_count() == 0 || cores > CPU_SETSIZE) cores = std::min<Index>(cores, pool_threads());
    return static_cast<int>(cores);
}

}  // namespace detail
}  // namespace tandem
