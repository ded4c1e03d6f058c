#include <tandem/queues/error.hpp>
#include <tandem/runtime/runtime.hpp>

#include "engine/engine.hpp"

#include <cstdlib>

namespace tandem {
namespace {

detail::DeviceList chosen_devices(const std::string& given) {
    if (!given.empty()) return detail::DeviceList::parse(given);
    const char* variable = std::getenv("TANDEM_DEVICES");
    try {
        return detail::DeviceList::parse(variable != nullptr && *variable != '\0' ? variable : "all");
    } catch (const UsageError& error) {
        throw UsageError(std::string{"TANDEM_DEVICES: "} + error.what());
    }
}

}  // namespace

Runtime::Runtime(RuntimeOptions options) {
    const detail::DeviceList list = chosen_devices(options.devices);
    engine_ = std::make_shared<detail::Engine>(list, std::move(options));
}

Runtime::Runtime(std::string_view devices) : Runtime(RuntimeOptions{.devices = std::string{devices}}) {}

Runtime::~Runtime() {
    engine_->shut_down();
}

std::vector<DeviceInfo> Runtime::devices() const {
    engine_->await_devices();
    return started_devices();
}

std::vector<DeviceInfo> Runtime::started_devices() const {
    return detail::Engine::Lock{*engine_}.devices().describe();
}

std::vector<MissingDevice> Runtime::missing_devices() const {
    engine_->await_devices();
    return detail::Engine::Lock{*engine_}.devices().describe_missing();
}

}  // namespace tandem
