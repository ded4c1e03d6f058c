#include "dispatch.hpp"
#include "gray.hpp"

#include <tandem/runtime/task_options.hpp>

namespace tandem::haar {
namespace {

/// An item is a row.
struct WriteGray {
    static constexpr bool skips_first_check = true;
    ImageView image;
    /// Where `image` starts in the buffer.
    Index first_row;

    void cpu(const Chunk& chunk, View<std::uint8_t> gray) const {
        const auto first = static_cast<int>(chunk.slices.first);
        write_gray(
            {image.row(first), image.width, static_cast<int>(chunk.slices.size()), image.stride_bytes, image.format},
            &gray[(first_row + first) * image.width]);
    }

    void operator()(Item<1> row, View<std::uint8_t> gray) const { cpu({{}, {row[0], row[0] + 1}}, gray); }
};

}  // namespace

Event dispatch_gray(Queue& queue, ImageView image, Range image_rows, Buffer<std::uint8_t>& pixels) {
    image.pixels = image.row(static_cast<int>(image_rows.first));
    const auto footprint = [first = image_rows.first, width = image.width](const Chunk& chunk) {
        return Range{first + chunk.slices.first, first + chunk.slices.last}.scaled(width);
    };
    return queue.dispatch(Grid{image_rows.size()}, WriteGray{image, image_rows.first}, overwrites(pixels, footprint),
                          on({cpu_device}), work(image.width * bytes_per_pixel(image.format)), named("haar gray"));
}

}  // namespace tandem::haar
