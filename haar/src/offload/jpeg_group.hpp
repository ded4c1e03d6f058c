#pragma once

#include "offload/plain_jpeg.hpp"

#include <tandem/devices/jpeg_engines.hpp>
#include <tandem/runtime/runtime.hpp>

#include <cstdint>
#include <vector>

namespace tandem::haar {

/// JPEGs that are decoded together by one library task, as a GPU's engines each take one picture of a call.
class JpegGroup {
public:
    int size() const { return static_cast<int>(pictures_.size()); }
    /// Returns its number.
    int add(PlainJpeg picture);

    /// The group and the engines must outlive the task. An emulated device needs no engines.
    Event submit(Runtime& runtime, Queue& queue, JpegEngines* engines, DeviceSet devices, const Event& earlier);

    /// Once that task has succeeded on `device`. Dispatches the making of upright gray pixels there, and drops the
    /// files.
    std::vector<Buffer<std::uint8_t>> make_gray(Runtime& runtime, Queue& queue, DeviceId device);

private:
    struct Decode;

    std::vector<PlainJpeg> pictures_;
    /// Where the planes of each start in `samples_`, and where they end.
    std::vector<Index> starts_{0};
    Buffer<std::uint8_t> samples_;
};

}  // namespace tandem::haar
