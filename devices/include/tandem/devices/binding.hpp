#pragma once

#include <tandem/devices/kernel.hpp>
#include <tandem/queues/range.hpp>

#include <cstddef>
#include <cstdint>

namespace tandem::detail {

struct Reduction;

/// What one CPU thread has appended to a list, or reduced, during one chunk. It grows, so the CPU never overflows.
class Pile {
public:
    Pile() = default;
    ~Pile();
    Pile(Pile&& other) noexcept;
    Pile& operator=(Pile&&) = delete;

    /// Room for one more element. Throws std::bad_alloc.
    void* extend(std::size_t bytes) {
        if (capacity_ - size_ < bytes) grow(bytes);
        size_ += bytes;
        return data_ + size_ - bytes;
    }

    std::byte* data() { return data_; }
    const std::byte* data() const { return data_; }
    std::size_t bytes() const { return size_; }
    /// Keeps its memory only if that is little.
    void clear();

private:
    void grow(std::size_t bytes);

    std::byte* data_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

/// Where the data of one access lies for one chunk. A kernel's parameter is made from it, on the device.
struct Binding {
    /// The address of element `window.first`.
    void* data = nullptr;
    /// The offsets at `data`: the span of the chunk's footprint, or the room that an appender has.
    Range window;
    Index extents[3] = {0, 1, 1};
    /// The length of a list, while only the device knows it. It exceeds the room after an overflow.
    std::uint64_t* count = nullptr;
    /// Where a CPU thread appends, or leaves its totals.
    Pile* pile = nullptr;
    /// In host memory.
    const Reduction* reduction = nullptr;
    /// The elements between the end of a row and the next.
    std::int32_t gap = 0;
    /// Which of the kernel's it is for. A list has any number of bindings.
    std::uint8_t parameter = 0;
    bool appends = false;
    /// The window has elements that are not the footprint's.
    bool has_holes = false;
    /// CPU threads reduce into `data` itself, atomically, and not into their piles.
    bool is_shared = false;

    friend bool operator==(const Binding&, const Binding&) = default;
};

/// The usable length of a list that has room for `room` elements: none after an overflow, which leaves gaps.
TANDEM_INLINE Index list_length(const std::uint64_t* count, Index room) {
    const auto length = static_cast<Index>(*count);
    return length <= room ? length : 0;
}

}  // namespace tandem::detail
