#pragma once

#include <tandem/queues/range.hpp>
#include <tandem/queues/thread_spare.hpp>

#include <cstddef>
#include <vector>

namespace tandem::detail {

/// The scratch memory of the workgroups that the calling thread runs. Each thread keeps its memory for the next use,
/// and a kernel that waits inside another gets memory of its own.
class Scratch {
public:
    explicit Scratch(Index bytes) {
        const auto lines = static_cast<std::size_t>(divide_up(bytes, sizeof(Line)));
        if (lines_->size() < lines) *lines_ = std::vector<Line>(lines);
    }
    ~Scratch() {
        if (lines_->size() * sizeof(Line) > max_kept_bytes) *lines_ = std::vector<Line>{};
    }

    std::byte* data() { return reinterpret_cast<std::byte*>(lines_->data()); }

private:
    struct alignas(128) Line {
        std::byte bytes[128];
    };

    static constexpr std::size_t max_kept_bytes = 1 << 20;

    ThreadSpare<std::vector<Line>> lines_;
};

}  // namespace tandem::detail
