#include <tandem/algorithms/detail/checks.hpp>
#include <tandem/algorithms/detail/destinations.hpp>
#include <tandem/runtime/task_options.hpp>

#include <utility>

namespace tandem::detail {

Event Destinations::find(Queue& queue, const Event& counted, Buffer<Index>& counts, Buffer<Index>& total) {
    const auto add_up = [self = shared_from_this()](View<Index> tiles, View<Index> selected) {
        Index next = self->output_.first;
        self->starts_.reserve(tiles.size() + 1);
        for (Index& tile : tiles) {
            self->starts_.push_back(next);
            next += std::exchange(tile, next);
        }
        self->starts_.push_back(next);
        selected[0] = next - self->output_.first;
        check_room(selected[0], self->output_.size());
        self->is_known_.store(true, std::memory_order_release);
    };
    return queue.submit(add_up, named("copy_if"), after(counted), updates(counts), overwrites(total));
}

Footprint Destinations::footprint() const {
    return [this](const Chunk& chunk) {
        if (!is_known_.load(std::memory_order_acquire)) return output_;
        return Range{starts_[chunk.slices.first], starts_[chunk.slices.last]};
    };
}

void Destinations::keep_until(const Event& event) {
    event.finally([self = shared_from_this()](const Event&) {});
}

}  // namespace tandem::detail
