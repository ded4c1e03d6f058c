#pragma once

#include "offload/plain_jpeg.hpp"

#include <tandem/devices/jpeg_engines.hpp>
#include <tandem/runtime/runtime.hpp>

#include <cstdint>
#include <optional>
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

    /// Dispatches the making of a picture's upright gray pixels. `gray` is replaced unless it has their shape.
    void make_gray(Runtime& runtime, Queue& queue, DeviceId device, int number,
                   std::optional<Buffer<std::uint8_t>>& gray) const;

private:
    struct Decode;

    std::vector<PlainJpeg> pictures_;
    /// Where the planes of each start in `samples_`, and where they end.
    std::vector<Index> starts_{0};
    Buffer<std::uint8_t> samples_;
};

}  // namespace tandem::haar
