#include "contestants.hpp"

namespace tandem::bench {

using mandelbrot::MarianiSilver;
using mandelbrot::Picture;

struct EachPoint {
    Picture picture;

    TANDEM_KERNEL void operator()(Item<2> at, View<int> dwells) const {
        dwells[at] = picture.dwell(static_cast<int>(at[0]), static_cast<int>(at[1]));
    }
};

void draw_by_draining(Runtime& runtime, Queue& queue, const Picture& picture, Buffer<int>& dwells) {
    AppendList<mandelbrot::Square> squares{runtime, first_squares(picture)};
    queue.drain(squares, MarianiSilver::options, MarianiSilver{picture}, writes(dwells)).wait();
}

void draw_each_point(Queue& queue, const Picture& picture, Buffer<int>& dwells) {
    queue.dispatch(Grid{picture.side, picture.side}.workgroup(16, 16), EachPoint{picture}, overwrites(dwells, each))
        .wait();
}

}  // namespace tandem::bench
