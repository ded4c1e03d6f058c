#include <tandem/devices/binding.hpp>

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

namespace tandem::detail {
namespace {

constexpr std::align_val_t alignment{256};
constexpr std::size_t first_capacity_bytes = 1024;
constexpr std::size_t most_kept_bytes = 8192;

}  // namespace

Pile::~Pile() {
    ::operator delete(data_, alignment);
}

Pile::Pile(Pile&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)),
      size_(std::exchange(other.size_, 0)),
      capacity_(std::exchange(other.capacity_, 0)) {}

void Pile::clear() {
    size_ = 0;
    if (capacity_ <= most_kept_bytes) return;
    ::operator delete(std::exchange(data_, nullptr), alignment);
    capacity_ = 0;
}

void Pile::grow(std::size_t bytes) {
    const std::size_t capacity = std::max({2 * capacity_, size_ + bytes, first_capacity_bytes});
    auto* data = static_cast<std::byte*>(::operator new(capacity, alignment));
    if (size_ != 0) std::memcpy(data, data_, size_);
    ::operator delete(std::exchange(data_, data), alignment);
    capacity_ = capacity;
}

}  // namespace tandem::detail
