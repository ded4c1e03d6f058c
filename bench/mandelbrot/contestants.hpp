#pragma once

#include <mandelbrot/mariani_silver.hpp>

namespace tandem::bench {

/// Each of these returns when the picture is complete in the GPU's memory.
void draw_by_draining(Runtime& runtime, Queue& queue, const mandelbrot::Picture& picture, Buffer<int>& dwells);
void draw_each_point(Queue& queue, const mandelbrot::Picture& picture, Buffer<int>& dwells);

/// Mariani-Silver on CUDA's dynamic parallelism, where a block that cuts its square launches the blocks for the parts.
/// With `launches_leaves` it also launches those that fill or compute a square. Throws Error without a GPU back end.
void draw_by_nested_launches(const mandelbrot::Picture& picture, int* dwells, bool launches_leaves);

}  // namespace tandem::bench
