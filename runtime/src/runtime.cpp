#include <tandem/queues/error.hpp>
#include <tandem/runtime/runtime.hpp>
#include <tandem/runtime/workload.hpp>

#include "ending.hpp"
#include "instance.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace tandem {
namespace {

/// Empty if it is not set.
std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

detail::DeviceList chosen_devices(const std::string& given) {
    if (!given.empty()) return detail::DeviceList::parse(given);
    const std::string list = variable("TANDEM_DEVICES");
    try {
        return detail::DeviceList::parse(list.empty() ? "all" : list);
    } catch (const UsageError& error) {
        throw UsageError(std::string{"TANDEM_DEVICES: "} + error.what());
    }
}

FailureHandler printer(const char* opening) {
    return [opening](const std::string& message) { std::fprintf(stderr, "tandem: %s%s\n", opening, message.c_str()); };
}

void validate(const RuntimeOptions& options) {
    detail::validate(options.objective);
    for (const auto& [name, draw] : options.power.assumed) {
        if (!(draw.idle_watts >= 0 && draw.busy_watts > draw.idle_watts && std::isfinite(draw.busy_watts)))
            throw UsageError("the assumed power of " + name +
                             " must be 0 or more when idle, and more than that when busy");
    }
}

RuntimeOptions with_defaults(RuntimeOptions options) {
    if (!options.policy) options.policy = adaptive();
    if (!options.on_unobserved_failure) options.on_unobserved_failure = printer("nobody waited for this failure: ");
    if (!options.on_warning) options.on_warning = printer("");
    const auto settle = [](std::filesystem::path& path, const char* name) {
        if (path.empty()) path = variable(name);
        if (!path.empty()) path = std::filesystem::absolute(path);  // The program may change its folder meanwhile.
    };
    settle(options.trace_file, "TANDEM_TRACE");
    settle(options.cost_model_file, "TANDEM_COST_MODEL");
    settle(options.record_file, "TANDEM_RECORD");
    options.records |= !options.record_file.empty();
    options.checked |= variable("TANDEM_CHECKED") == "1";
    options.explains |= variable("TANDEM_EXPLAIN") == "1";
    return options;
}

}  // namespace

Runtime::Runtime(RuntimeOptions options) {
    validate(options);
    detail::DeviceList list = chosen_devices(options.devices);
    list.cpu.enqueue = options.arena.enqueue_;
    list.cpu.arena_threads = options.arena.threads_;
    const auto destroy = [](const detail::Instance* instance) {
        if (!instance->engine.is_inherited()) delete instance;
    };
    instance_ = {new detail::Instance(list, with_defaults(std::move(options)), &detail::leave_gpus_at_exit), destroy};
    detail::watch_for_exit(engine(), this);
}

Runtime::Runtime(std::string_view devices) : Runtime(RuntimeOptions{.devices = std::string{devices}}) {}

Runtime::~Runtime() {
    if (!is_borrowed_ && !instance_->engine.is_inherited()) detail::end_instance(instance_);
}

std::shared_ptr<detail::Engine> Runtime::engine() const {
    return {instance_, &instance_->engine};
}

detail::Instance& Runtime::instance() const {
    instance_->engine.check_process();
    return *instance_;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the instance.
void Runtime::close() {
    detail::close_instance(instance());
}

std::vector<DeviceInfo> Runtime::devices() const {
    instance_->engine.await_devices();
    return started_devices();
}

std::vector<DeviceInfo> Runtime::started_devices() const {
    return instance().devices.describe();
}

std::vector<MissingDevice> Runtime::missing_devices() const {
    instance_->engine.await_devices();
    return instance_->devices.describe_missing();
}

const Policy& Runtime::policy() const {
    return *instance_->options.policy;
}

const Objective& Runtime::objective() const {
    return instance_->options.objective;
}

std::vector<KernelStats> Runtime::stats() const {
    return instance().stats();
}

std::vector<DevicePower> Runtime::power() const {
    return instance().power_monitor.read();
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the instance.
Workload Runtime::take_workload() {
    return instance().take_workload();
}

void Runtime::save_cost_model(const std::filesystem::path& path) const {
    instance().save_cost_model(path);
}

}  // namespace tandem
