#pragma once

// The Mandelbrot set is connected, so a square whose border has one dwell has it all over. Mariani and Silver's method
// fills such squares, and cuts up the others.

#include <tandem/tandem.hpp>

#include <vector>

namespace mandelbrot {

/// A picture of `side` by `side` points, from -1.5 - i to 0.5 + i.
struct Picture {
    int side;
    int max_dwell;

    /// The steps that the point takes to escape.
    TANDEM_KERNEL int dwell(int x, int y) const {
        const float real = -1.5F + 2.0F * static_cast<float>(x) / static_cast<float>(side);
        const float imaginary = -1.0F + 2.0F * static_cast<float>(y) / static_cast<float>(side);
        int steps = 0;
        for (float a = real, b = imaginary; steps < max_dwell && a * a + b * b < 4; ++steps) {
            const float next = a * a - b * b + real;
            b = 2 * a * b + imaginary;
            a = next;
        }
        return steps;
    }
};

struct Square {
    /// A picture starts as squares of the first side. Each cut makes `parts` by `parts` of them, down to the last side.
    static constexpr int first_side = 256;
    static constexpr int parts = 4;
    static constexpr int last_side = 16;

    int x;
    int y;
    int side;

    TANDEM_KERNEL int border_dwell(const Picture& picture, int position) const {
        const int along = position / 4;
        const int across = position % 2 * (side - 1);
        return position % 4 < 2 ? picture.dwell(x + along, y + across) : picture.dwell(x + across, y + along);
    }

    TANDEM_KERNEL Square part(int number) const {
        return {x + number % parts * side / parts, y + number / parts * side / parts, side / parts};
    }
};

struct MarianiSilver {
    static constexpr tandem::DrainOptions options{
        .workgroup_size = 64, .scratch_bytes = 2 * sizeof(int), .at_most = Square::parts * Square::parts};

    Picture picture;

    TANDEM_KERNEL void operator()(tandem::Group<1>& group, const Square& square, tandem::Appender<Square> more,
                                  tandem::View<int> dwells) const {
        int* const extremes = group.scratch<int>(2);
        group.once([&] {
            extremes[0] = picture.max_dwell;
            extremes[1] = 0;
        });
        group.for_each(4 * square.side, [&](int position) {
            const int dwell = square.border_dwell(picture, position);
            tandem::atomic_min(extremes[0], dwell);
            tandem::atomic_max(extremes[1], dwell);
        });
        const int dwell = extremes[0];
        const bool is_plain = dwell == extremes[1];
        if (!is_plain && square.side > Square::last_side) {
            return group.for_each(Square::parts * Square::parts, [&](int number) { more.push(square.part(number)); });
        }
        group.for_each(square.side * square.side, [&](int point) {
            const int x = square.x + point % square.side;
            const int y = square.y + point / square.side;
            dwells(x, y) = is_plain ? dwell : picture.dwell(x, y);
        });
    }
};

/// The picture's side must be a multiple of theirs.
inline std::vector<Square> first_squares(const Picture& picture) {
    std::vector<Square> squares;
    for (int y = 0; y < picture.side; y += Square::first_side) {
        for (int x = 0; x < picture.side; x += Square::first_side) squares.push_back({x, y, Square::first_side});
    }
    return squares;
}

}  // namespace mandelbrot
