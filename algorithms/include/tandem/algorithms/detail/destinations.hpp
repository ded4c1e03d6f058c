#pragma once

#include <tandem/runtime/queue.hpp>

#include <atomic>
#include <memory>
#include <vector>

namespace tandem::detail {

/// Where each tile of a `copy_if` puts its elements. Once that is known, devices can share the copying.
class Destinations : public std::enable_shared_from_this<Destinations> {
public:
    explicit Destinations(Range output) : output_(output) {}

    /// Submits the host task that turns the count of each tile into the place of its first element, and sets `total`.
    /// It fails if the output is too small.
    Event find(Queue& queue, const Event& counted, Buffer<Index>& counts, Buffer<Index>& total);

    /// For a dispatch that starts after that task. Give its event to `keep_until`.
    Footprint footprint() const;
    void keep_until(const Event& event);

private:
    Range output_;
    /// One for each tile, and the end of the last.
    std::vector<Index> starts_;
    /// Its release publishes `starts_` to whichever thread evaluates the footprint.
    std::atomic<bool> is_known_ = false;
};

}  // namespace tandem::detail
