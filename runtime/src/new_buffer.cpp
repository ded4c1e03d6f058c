// How a buffer is made, and gets its first values.

#include <tandem/engine/engine.hpp>
#include <tandem/runtime/queue.hpp>
#include <tandem/runtime/runtime.hpp>
#include <tandem/runtime/task_options.hpp>

#include <algorithm>
#include <cstring>
#include <limits>

namespace tandem::detail {
namespace {

/// Sets elements of any size to one value. Its view counts elements, but points to bytes.
struct Fill {
    static constexpr bool skips_first_check = true;
    const void* element;
    Index element_bytes;

    void fill(std::byte* first, Index count) const {
        // Copying from what is already filled doubles it, up to a block that stays in the cache.
        const Index block_bytes = divide_up(4096, element_bytes) * element_bytes;
        const Index bytes = count * element_bytes;
        if (count > 0) std::memcpy(first, element, element_bytes);
        for (Index filled = element_bytes; filled < bytes;) {
            const Index step = std::min({filled, bytes - filled, block_bytes});
            std::memcpy(first + filled, first, step);
            filled += step;
        }
    }

    void cpu(const Chunk& chunk, View<std::byte> view) const {
        fill(view.data() + (chunk.slices.first - view.window().first) * element_bytes, chunk.slices.size());
    }

    void operator()(Item<1> item, View<std::byte> view) const { cpu({{}, {item[0], item[0] + 1}}, view); }
};

/// A smaller buffer is filled by the calling thread.
constexpr Index parallel_fill_bytes = Index{4} << 20;

void validate(const Layout& layout, Index element_bytes) {
    Shape padded = layout.shape;
    padded.validate("buffer", element_bytes);
    if (!layout.has_gaps()) return;
    const std::string pitch = "a pitch of " + std::to_string(layout.pitch);
    if (padded.dimensions == 1) throw UsageError(pitch + " needs a buffer of two or three dimensions");
    if (layout.pitch < padded[0]) throw UsageError(pitch + " is less than a row of " + std::to_string(padded[0]));
    if (layout.pitch - padded[0] > std::numeric_limits<std::int32_t>::max())
        throw UsageError(pitch + " leaves too large a gap: the limit is 2^31 - 1 elements");
    padded.extents[0] = layout.pitch;
    padded.validate("buffer", element_bytes);
}

/// After a fork its memory cannot go back to the pools.
std::shared_ptr<BufferState> make_state(std::shared_ptr<Engine> engine, const Layout& layout, Index element_bytes,
                                        Placement placement, bool is_list) {
    engine->check_process();
    const auto retire = [](BufferState* state) {
        if (!state->engine->is_inherited()) std::exchange(state->engine, nullptr)->retire(state);
    };
    auto* state = new BufferState(engine->memory, layout, element_bytes, placement, is_list);
    state->engine = std::move(engine);
    return {state, retire};
}

}  // namespace

BufferHandle::BufferHandle(Runtime& runtime, const Layout& layout, Index element_bytes, Placement placement,
                           bool is_list) {
    validate(layout, element_bytes);
    if (placement == Placement::managed) runtime.engine()->await_devices();  // A GPU allocates its pages.
    state_ = make_state(runtime.engine(), layout.shape.size() > 0 ? layout : Layout{layout.shape}, element_bytes,
                        placement, is_list);
}

BufferHandle::BufferHandle(const Queue& queue, Shape shape, Index element_bytes) {
    shape.validate("buffer", element_bytes);
    queue.state();  // Throws for a queue that has been moved from.
    state_ = make_state(queue.engine_, {shape}, element_bytes, Placement::automatic, false);
}

void BufferHandle::fill(Runtime& runtime, const void* element) const {
    const Fill fill{element, state_->element_bytes};
    const Index size = state_->layout.shape.size();
    if (size * fill.element_bytes < parallel_fill_bytes) {
        return fill.fill(static_cast<std::byte*>(take_turn(AccessMode::overwrite).data()), size);
    }
    Queue queue{runtime, {.capacity = 1}};
    queue.dispatch(Grid{size}, fill, Access<View<std::byte>>{*this, AccessMode::overwrite, each}, on({cpu_device}))
        .wait();
}

}  // namespace tandem::detail
