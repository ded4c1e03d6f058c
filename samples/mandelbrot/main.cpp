// Work that makes work: draws the Mandelbrot set with a kernel that adds squares to the list that it is draining.
//
// Usage: sample_mandelbrot [FILE.png [SIDE]]    (default: mandelbrot.png, 2048)

#include "mariani_silver.hpp"

#include <png.h>

#include <algorithm>
#include <charconv>
#include <iostream>
#include <string>
#include <string_view>

namespace mandelbrot {

struct Colour {
    unsigned char red;
    unsigned char green;
    unsigned char blue;
};

/// Black inside the set. Outside it brightens towards the set, through blue to white.
struct Paint {
    int max_dwell;

    TANDEM_KERNEL void operator()(tandem::Item<2> at, tandem::View<const int> dwells,
                                  tandem::View<Colour> colours) const {
        const int dwell = dwells[at] == max_dwell ? 0 : dwells[at];
        const auto rising = [&](int half_way) { return static_cast<unsigned char>(255 * dwell / (dwell + half_way)); };
        colours[at] = {rising(80), rising(40), rising(10)};
    }
};

void write_png(const std::string& path, int side, const Colour* colours) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = image.height = side;
    image.format = PNG_FORMAT_RGB;
    if (png_image_write_to_file(&image, path.c_str(), 0, colours, 0, nullptr) == 0)
        throw tandem::Error(path + ": " + image.message);
}

int parse_side(std::string_view text) {
    constexpr int max_side = 32768;
    int side = 0;
    const bool is_number = std::from_chars(text.begin(), text.end(), side).ptr == text.end();
    if (is_number && side > 0 && side <= max_side && side % Square::first_side == 0) return side;
    throw tandem::UsageError("the side must be a multiple of 256, up to 32768");
}

void draw(const std::string& path, const Picture& picture) {
    tandem::Runtime runtime;
    tandem::Queue queue{runtime};
    const tandem::Shape shape{picture.side, picture.side};
    tandem::Buffer<int> dwells{runtime, shape};
    tandem::Buffer<Colour> colours{runtime, shape};
    tandem::AppendList<Square> squares{runtime, first_squares(picture)};

    queue.drain(squares, MarianiSilver::options, MarianiSilver{picture}, writes(dwells));
    queue.dispatch(tandem::Grid{picture.side, picture.side}, Paint{picture.max_dwell}, reads(dwells, tandem::each),
                   overwrites(colours, tandem::each));
    write_png(path, picture.side, colours.read().data());

    const tandem::HostAccess<const int> all = dwells.read();
    const auto inside = static_cast<double>(std::count(all.begin(), all.end(), picture.max_dwell));
    std::cout << "Wrote " << path << "; the set has an area of " << 4 * inside / static_cast<double>(shape.size())
              << " in it\n";
}

}  // namespace mandelbrot

int main(int count, char** arguments) {
    try {
        mandelbrot::draw(count > 1 ? arguments[1] : "mandelbrot.png",
                         {mandelbrot::parse_side(count > 2 ? arguments[2] : "2048"), 512});
    } catch (const std::exception& error) {
        std::cerr << "sample_mandelbrot: " << error.what() << '\n';
        return 1;
    }
}
