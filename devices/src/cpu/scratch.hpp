#pragma once

#include <tandem/queues/range.hpp>

#include <cstddef>
#include <vector>

namespace tandem::detail {

/// The scratch memory of the workgroups that the calling thread runs. Each thread keeps its memory for the next use,
/// and a kernel that waits inside another gets memory of its own.
class Scratch {
public:
    explicit Scratch(Index bytes);
    ~Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    std::byte* data() { return reinterpret_cast<std::byte*>(lines_.data()); }

private:
    struct alignas(128) Line {
        std::byte bytes[128];
    };

    static thread_local std::vector<Line> spare;

    std::vector<Line> lines_;
};

}  // namespace tandem::detail
