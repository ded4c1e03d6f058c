#include <tandem/devices/device_info.hpp>

namespace tandem {

const char* to_string(DeviceKind kind) {
    switch (kind) {
        case DeviceKind::cpu: return "cpu";
        case DeviceKind::gpu: return "gpu";
        case DeviceKind::emulated: return "emulated";
    }
    return "unknown";
}

}  // namespace tandem
