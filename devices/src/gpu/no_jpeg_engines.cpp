#include <tandem/devices/jpeg_engines.hpp>
#include <tandem/queues/error.hpp>

namespace tandem {

std::unique_ptr<JpegEngines> JpegEngines::open(const DeviceInfo& device) {
    throw Error(device.name + " has no JPEG engines that Tandem can reach without CUDA");
}

}  // namespace tandem
