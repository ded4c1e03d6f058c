#include "cpu/stream_copy.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/stream_copy.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tandem::haar::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void stream_bytes(const std::uint8_t* from, std::size_t count, std::uint8_t* to) {
    // Only whole cache lines go past the cache, since a part of one costs as much as a read.
    constexpr std::size_t line = 64;
    // The processor does not fetch ahead across the end of a page.
    constexpr std::size_t page = 4096;
    const hn::CappedTag<std::uint8_t, line> bytes;
    const std::size_t head = std::min(count, -reinterpret_cast<std::uintptr_t>(to) % line);
    const std::size_t tail = count - (count - head) % line;
    std::copy(from, from + head, to);
    for (std::size_t at = head; at < tail; at += hn::Lanes(bytes)) {
        __builtin_prefetch(from + std::min(at + page, tail), 0, 2);
        hn::Stream(hn::LoadU(bytes, from + at), bytes, to + at);
    }
    std::copy(from + tail, from + count, to + tail);
}

}  // namespace tandem::haar::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::haar::cpu {

HWY_EXPORT(stream_bytes);

void stream_rows(const std::uint8_t* from, std::ptrdiff_t stride_bytes, int width, int height, std::uint8_t* to) {
    const auto stream = HWY_DYNAMIC_DISPATCH(stream_bytes);
    if (stride_bytes == width) {
        stream(from, static_cast<std::size_t>(width) * height, to);
    } else {
        for (std::ptrdiff_t y = 0; y < height; ++y) stream(from + y * stride_bytes, width, to + y * width);
    }
    hwy::FlushStream();
}

}  // namespace tandem::haar::cpu
#endif
