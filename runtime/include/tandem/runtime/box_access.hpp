#pragma once

#include <tandem/queues/region.hpp>
#include <tandem/runtime/host_access.hpp>

#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>

namespace tandem {
namespace detail {

[[noreturn]] void throw_outside_box(const Box& element, const Box& box, const Layout& layout);

/// Goes through the elements of a box, dimension 0 fastest.
template <class T>
class BoxIterator {
public:
    // NOLINTBEGIN(readability-identifier-naming): the standard's names.
    using iterator_category = std::forward_iterator_tag;
    using value_type = std::remove_const_t<T>;
    using difference_type = std::ptrdiff_t;
    using pointer = T*;
    using reference = T&;
    // NOLINTEND(readability-identifier-naming)

    BoxIterator() = default;
    BoxIterator(T* first, const Box& box, const Layout& layout, Index plane)
        : first_(first), width_(box[0].size()), height_(box[1].size()), layout_(layout), z_(plane) {}

    T& operator*() const { return first_[layout_.offset_of(x_, y_, z_)]; }
    T* operator->() const { return &**this; }

    BoxIterator& operator++() {
        if (++x_ < width_) return *this;
        x_ = 0;
        if (++y_ < height_) return *this;
        y_ = 0;
        ++z_;
        return *this;
    }
    BoxIterator operator++(int) { return std::exchange(*this, ++BoxIterator{*this}); }

    bool operator==(const BoxIterator& other) const { return x_ == other.x_ && y_ == other.y_ && z_ == other.z_; }

private:
    T* first_ = nullptr;
    Index width_ = 0;
    Index height_ = 0;
    Layout layout_;
    Index x_ = 0;
    Index y_ = 0;
    Index z_ = 0;
};

}  // namespace detail

/// As HostAccess, for a box of a buffer. It is indexed as the whole buffer is, and a loop over it meets just the box.
template <class T>
class BoxAccess {
public:
    using value_type = std::remove_const_t<T>;

    BoxAccess() = default;
    /// For Tandem's own classes.
    BoxAccess(detail::HostTurn turn, const Box& box, const detail::Layout& layout)
        : turn_(std::move(turn)), box_(box), layout_(layout) {}

    /// Throws UsageError outside the box.
    T& operator()(Index x, Index y = 0, Index z = 0) const {
        if (!box_.contains(x, y, z)) detail::throw_outside_box({{x, y, z}, {x + 1, y + 1, z + 1}}, box_, layout_);
        return data()[layout_.offset_of(x - box_[0].first, y - box_[1].first, z - box_[2].first)];
    }

    const Box& box() const { return box_; }
    Index size() const { return turn_.size() != 0 ? box_.size() : 0; }
    /// The address of the box's first element, and the elements from one row to the next.
    T* data() const { return static_cast<T*>(turn_.data()); }
    Index pitch() const { return layout_.pitch; }

    detail::BoxIterator<T> begin() const { return {data(), box_, layout_, 0}; }
    detail::BoxIterator<T> end() const { return {data(), box_, layout_, size() != 0 ? box_[2].size() : 0}; }

    /// Ends the access early, and leaves this object empty.
    void release() { turn_ = {}; }

private:
    detail::HostTurn turn_;
    Box box_;
    detail::Layout layout_;
};

}  // namespace tandem
