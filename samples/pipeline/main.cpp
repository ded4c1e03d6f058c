// Reads frames on the CPU, brightens them on any device, and prints those that differ from the one before.

#include <tandem/tandem.hpp>

#include <iostream>
#include <optional>
#include <stdexcept>
#include <utility>

namespace {

using Frame = tandem::Buffer<float>;

struct Brighten {
    TANDEM_KERNEL void operator()(tandem::Item<2> at, tandem::View<float> pixels) const { pixels[at] *= 2; }
};

/// Stands in for a decoder. The scene changes every four frames, and one frame is damaged.
Frame read_frame(tandem::Runtime& runtime, int number) {
    if (number == 6) throw std::runtime_error("no signal");
    const int scene = number / 4;
    return Frame{runtime, {640, 480}, 10.0f * static_cast<float>(scene)};
}

Frame brighten(Frame frame, tandem::Queue& queue) {
    queue.dispatch(tandem::Grid{640, 480}, Brighten{}, tandem::updates(frame, tandem::each));
    return frame;
}

class KeepChanges {
public:
    std::optional<float> operator()(const Frame& frame) {
        const float brightness = frame.read({0, 1})[0];
        if (std::exchange(last_, brightness) == brightness) return std::nullopt;
        return brightness;
    }

private:
    std::optional<float> last_;
};

void print(const tandem::Outcome<float>& outcome) {
    std::cout << "frame " << outcome.index() << ": ";
    try {
        const float brightness = outcome.value();
        std::cout << "brightness " << brightness << '\n';
    } catch (const std::exception& error) {
        std::cout << error.what() << '\n';
    }
}

}  // namespace

int main() {
    tandem::Runtime runtime;
    auto pipeline = tandem::make_pipeline<int>(runtime)
                        .parallel([&](int number) { return read_frame(runtime, number); })
                        .parallel(brighten)
                        .serial(KeepChanges{})
                        .into(print);
    for (int number = 0; number < 12; ++number) pipeline.push(number);
    pipeline.wait();
}
