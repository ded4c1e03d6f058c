#include "explanation.hpp"

#include "instance.hpp"

#include <iomanip>
#include <regex>
#include <sstream>

namespace tandem::detail {
namespace {

struct Time {
    double seconds;
};

std::ostream& operator<<(std::ostream& out, Time time) {
    return out << time.seconds * 1e3 << " ms";
}

void explain_start(std::ostream& out, const Instance& instance) {
    out << "  starting the named devices took " << Time{instance.ready_time - instance.start_time} << '\n';
    if (!instance.engine.gpu_starter.is_prepared()) return;
    const std::optional<GpuStarter::Start>& start = instance.engine.gpu_starter.record();
    if (!start) return static_cast<void>(out << "  no other device was started, since the work did not call for one\n");
    out << "  starting the others began at " << Time{start->begin_time - instance.start_time} << " and took "
        << Time{start->end_time - start->begin_time} << ", since ";
    if (start->ahead) {
        out << "a GPU might save " << Time{start->ahead->saved_seconds} << " of the " << Time{start->ahead->seconds}
            << " ahead\n";
    } else {
        out << "the program waited for them\n";
    }
    for (const MissingDevice& missing : instance.devices.describe_missing())
        out << "    " << missing.name << ": " << missing.reason << '\n';
}

void explain_kernel(std::ostream& out, const KernelStats& kernel, const DeviceTable& devices) {
    // What g++, clang and nvcc call an unnamed namespace.
    static const std::regex unnamed{R"((\{anonymous\}|\(anonymous namespace\)|_GLOBAL__N_\w+)::)"};
    out << "  " << std::regex_replace(kernel.name, unnamed, "") << '\n';
    for (const auto& [reason, dispatches] : kernel.reasons) out << "    " << dispatches << " x " << reason << '\n';
    for (const auto& [device, items, share, seconds, from_host, bytes_from, from_peers] : kernel.devices) {
        const Index bytes_to = from_host + from_peers;
        if (items + bytes_to + bytes_from == 0) continue;
        out << "    " << devices[device].info().name << ':';
        if (items > 0)
            out << ' ' << share * 100 << "% of the items in " << Time{seconds}
                << (bytes_to + bytes_from > 0 ? "," : "");
        if (bytes_to + bytes_from > 0)
            out << ' ' << static_cast<double>(bytes_to) / 1e6 << " MB copied in and "
                << static_cast<double>(bytes_from) / 1e6 << " MB out";
        out << '\n';
    }
    if (kernel.trials > 0) out << "    its trials lost " << Time{kernel.trial_seconds} << '\n';
}

}  // namespace

std::string explain(Instance& instance) {
    double trial_seconds = 0;
    instance.engine.planner.with_trials([&](const TrialBudget& budget) { trial_seconds = budget.spent_seconds(); });
    std::ostringstream out;
    out << std::fixed << std::setprecision(1) << "tandem: the runtime lived "
        << Time{now_seconds() - instance.start_time} << ", of which trials lost " << Time{trial_seconds} << '\n';
    explain_start(out, instance);
    for (const KernelStats& kernel : instance.stats()) {
        explain_kernel(out, kernel, instance.devices);
        trial_seconds -= kernel.trial_seconds;
    }
    if (trial_seconds >= tuning::short_seconds) out << "  trials of stage cuts lost " << Time{trial_seconds} << '\n';
    return std::move(out).str();
}

}  // namespace tandem::detail
