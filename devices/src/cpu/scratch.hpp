#pragma once

#include <tandem/queues/error.hpp>
#include <tandem/queues/range.hpp>
#include <tandem/queues/thread_spare.hpp>

#include <cstddef>
#include <cstring>
#include <string>
#include <vector>

namespace tandem::detail {

/// The scratch memory of the workgroups that the calling thread runs. Each thread keeps its memory for the next use,
/// and a kernel that waits inside another gets memory of its own.
class Scratch {
public:
    explicit Scratch(Index bytes) : bytes_(bytes) {
        if (bytes == 0) return;
        const auto lines = static_cast<std::size_t>(divide_up(bytes + margin_bytes, sizeof(Line)));
        if (lines_->size() < lines) *lines_ = std::vector<Line>(lines);
        std::memcpy(data() + bytes, seal, sizeof seal);
    }
    ~Scratch() {
        if (lines_->size() * sizeof(Line) > max_kept_bytes) *lines_ = std::vector<Line>{};
    }

    std::byte* data() { return reinterpret_cast<std::byte*>(lines_->data()); }

    /// Throws Error if a kernel has written behind it.
    void check() {
        if (bytes_ != 0 && std::memcmp(data() + bytes_, seal, sizeof seal) != 0)
            throw Error("a workgroup wrote past its " + std::to_string(bytes_) + " bytes of scratch memory");
    }

private:
    struct alignas(128) Line {
        std::byte bytes[128];
    };

    static constexpr std::size_t max_kept_bytes = 1 << 20;
    /// Each item of the largest workgroup can write an element too many without harm to the heap.
    static constexpr Index margin_bytes = Index{64} << 10;
    static constexpr char seal[] = "Tandem's scratch memory ends just before these 64 bytes of text.";

    Index bytes_;
    ThreadSpare<std::vector<Line>> lines_;
};

}  // namespace tandem::detail
