#include <tandem/devices/cpu/cpu_device.hpp>
#include <tandem/queues/forks.hpp>

#include "cpu/cores.hpp"
#include "cpu/cpu_info.hpp"

#include <algorithm>

namespace tandem::detail {
namespace {

int count_arena_threads(const CpuSettings& settings, int threads) {
    // A fork leaves oneTBB's threads behind, and it does not notice.
    if (fork_count() > 0) return 0;
    // oneTBB leaves one core to the application, and prints a warning if it is asked for that one too.
    return std::min(settings.enqueue ? settings.arena_threads : pool_threads() - 1, threads);
}

}  // namespace

CpuDevice::CpuDevice(const CpuSettings& settings)
    : Device(describe_cpu(settings)),
      instruction_set_(choose_instruction_set(settings)),
      arena_threads_(count_arena_threads(settings, info().compute_units)) {}

}  // namespace tandem::detail
