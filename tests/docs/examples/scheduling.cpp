// The examples of docs/reference/scheduling.md.

#include <tandem/tandem.hpp>

#include <fstream>
#include <iostream>
#include <string>

#include "kernels.hpp"

namespace scheduling_examples {

using namespace tandem;
using namespace kernel_examples;

// Shows: Policy, Situation, Candidate
struct ByRate final : Policy {
    const char* share(const Situation& situation, std::span<double> weights) const override {
        for (std::size_t slot = 0; slot < weights.size(); ++slot) {
            const Candidate& candidate = situation.candidates[slot];
            weights[slot] = 1 / candidate.shared_seconds.value_or(1);
        }
        return "in proportion to their rates";
    }
    bool rebalances() const override { return true; }
};

// Shows: adaptive, fixed_ratio, one_device
void try_policies(Queue& queue, Buffer<float>& x) {
    for (const auto& policy : {adaptive(), fixed_ratio({1, 3}), one_device(cpu_device)}) {
        queue.dispatch(Grid{x.size()}, Scale{2}, updates(x, each), with_policy(policy)).wait();
    }
}

// Shows: Objective, least_time, least_energy, least_energy_delay
void save_energy(void (*job)(Queue&)) {
    Runtime runtime{{.objective = least_energy}};
    Queue frugal{runtime};
    Queue balanced{runtime, {.objective = least_energy_delay}};
    Queue capped{runtime, {.objective = least_time.within(150)}};  // all devices draw 150 W at most
    for (Queue* queue : {&frugal, &balanced, &capped}) job(*queue);
}

// Shows: KernelStats, DeviceStats
void print_shares(const Runtime& runtime) {
    for (const KernelStats& kernel : runtime.stats()) {
        std::cout << kernel.name << ": " << kernel.reason << '\n';
        for (const DeviceStats& stats : kernel.devices) std::cout << stats.device << ": " << stats.share << '\n';
    }
}

// Shows: DevicePower, EnergyScope
void print_power(const Runtime& runtime) {
    for (const DevicePower& power : runtime.power()) {
        if (power.watts) std::cout << to_string(power.scope) << ": " << *power.watts << " W\n";
    }
}

// Shows: PowerOptions, PowerDraw
Runtime make_frugal_runtime() {
    const PowerDraw cpu{.idle_watts = 8, .busy_watts = 65};
    return Runtime{{.objective = least_energy, .power = {.may_set_clocks = true, .assumed = {{"cpu", cpu}}}}};
}

// Shows: restore_power_settings
void clean_up_after_a_kill() {
    for (const std::string& problem : restore_power_settings()) std::cerr << problem << '\n';
}

// Shows: Workload
void record(void (*job)(Runtime&)) {
    Runtime runtime{{.records = true}};
    job(runtime);
    const Workload workload = runtime.take_workload();
    std::ofstream{"work.json"} << workload.to_text();
}

}  // namespace scheduling_examples
