#include "offload/jpeg_group.hpp"

#include <tandem/runtime/task_options.hpp>

#include <utility>

namespace tandem::haar {

struct JpegGroup::Decode {
    static constexpr bool skips_first_check = true;

    const JpegGroup* group;
    JpegEngines* engines;

    void cpu(View<std::uint8_t> samples) const {
        for (int number = 0; number < group->size(); ++number)
            group->pictures_[number].decode(samples.data() + group->starts_[number]);
    }

    void native(const NativeStream& stream, View<std::uint8_t> samples) const {
        std::vector<JpegEngines::Picture> pictures;
        for (int number = 0; number < group->size(); ++number) {
            const auto& [file, planes] = group->pictures_[number];
            JpegEngines::Picture& picture = pictures.emplace_back(JpegEngines::Picture{file});
            for (int plane = 0; plane < planes.count; ++plane) {
                picture.planes[plane] = samples.data() + group->starts_[number] + planes.start(plane);
                picture.pitch_bytes[plane] = planes.pitch(plane);
            }
        }
        engines->decode(stream, pictures);
    }
};

int JpegGroup::add(PlainJpeg picture) {
    const Index end = starts_.back() + picture.planes.bytes();
    starts_.reserve(starts_.size() + 1);
    pictures_.push_back(std::move(picture));
    starts_.push_back(end);
    return size() - 1;
}

Event JpegGroup::submit(Runtime& runtime, Queue& queue, JpegEngines* engines, DeviceSet devices, const Event& earlier) {
    samples_ = Buffer<std::uint8_t>{runtime, starts_.back()};
    // The engines leave the padding out, but nothing reads it.
    return queue.submit(Decode{this, engines}, overwrites(samples_), on(devices), after(earlier),
                        work(static_cast<double>(starts_.back())), named("haar decode"));
}

std::vector<Buffer<std::uint8_t>> JpegGroup::make_gray(Runtime& runtime, Queue& queue, DeviceId device) {
    const JpegGroup decoded = std::exchange(*this, {});
    std::vector<Buffer<std::uint8_t>> grays;
    for (int number = 0; number < decoded.size(); ++number) {
        const Planes& planes = decoded.pictures_[number].planes;
        const Size size = planes.upright_size();
        dispatch_gray(queue, device, planes, decoded.samples_, decoded.starts_[number],
                      grays.emplace_back(runtime, tandem::Shape{size.width, size.height}));
    }
    return grays;
}

}  // namespace tandem::haar
