#pragma once

#include <compare>
#include <cstddef>
#include <iterator>
#include <type_traits>

namespace tandem::detail {

/// A pointer that does not admit to being contiguous. `std::span<const T>` converts from any contiguous range, a
/// temporary one too, and so would outlive a temporary HostAccess whose iterators were plain pointers.
template <class T>
struct RandomAccessIterator {
    using iterator_category = std::random_access_iterator_tag;
    using value_type = std::remove_const_t<T>;
    using difference_type = std::ptrdiff_t;
    using pointer = T*;
    using reference = T&;
    using Self = RandomAccessIterator;

    T* at = nullptr;

    T& operator*() const { return *at; }
    T* operator->() const { return at; }
    T& operator[](difference_type offset) const { return at[offset]; }

    Self& operator+=(difference_type offset) { return *this = *this + offset; }
    Self& operator-=(difference_type offset) { return *this += -offset; }
    Self& operator++() { return *this += 1; }
    Self& operator--() { return *this -= 1; }
    Self operator++(int) { return {at++}; }
    Self operator--(int) { return {at--}; }

    friend Self operator+(Self self, difference_type offset) { return {self.at + offset}; }
    friend Self operator+(difference_type offset, Self self) { return self + offset; }
    friend Self operator-(Self self, difference_type offset) { return self + -offset; }
    friend difference_type operator-(Self self, Self other) { return self.at - other.at; }
    auto operator<=>(const Self&) const = default;
};

}  // namespace tandem::detail
