#pragma once

#include <tandem/devices/binding.hpp>
#include <tandem/devices/item.hpp>
#include <tandem/devices/view_check.hpp>

#include <type_traits>

namespace tandem {

/// A kernel's window onto a buffer. It is indexed as the whole buffer is, but only the footprint that the access
/// declared for the running chunk is there: see "Footprint checks" in docs/programming.md. Valid until the kernel or
/// host task returns.
template <class T>
class View {
public:
    TANDEM_INLINE explicit View(const detail::Binding& binding, detail::Checking checking = detail::Checking::none,
                                const detail::ViewCheck* check = nullptr)
        : data_(static_cast<T*>(binding.data)),
          window_(binding.window),
          extents_{binding.extents[0], binding.extents[1], binding.extents[2]},
          check_(check),
          checking_(checking) {
        if (binding.count != nullptr) window_.last = extents_[0] = detail::list_length(binding.count, window_.last);
    }

    /// A view that writes converts to one that reads.
    template <class Mutable>
    TANDEM_INLINE View(const View<Mutable>& other) requires(std::is_same_v<const Mutable, T>)
        : data_(other.data()),
          window_(other.window()),
          extents_{other.extent(0), other.extent(1), other.extent(2)},
          check_(other.check_),
          checking_(other.checking_) {}

    TANDEM_INLINE T& operator[](Index index) const {
#if !TANDEM_ON_GPU
        if (checking_ == detail::Checking::by_call) check_->inspect(index, window_);
#endif
        if (checking_ == detail::Checking::in_line && !window_.contains(index)) check_->fail(index, window_);
        return data_[index - window_.first];
    }

    template <int Dimensions>
    TANDEM_INLINE T& operator[](const Item<Dimensions>& item) const {
        Index index = item[Dimensions - 1];
        for (int dimension = Dimensions - 2; dimension >= 0; --dimension) {
            index = index * extents_[dimension] + item[dimension];
        }
        return (*this)[index];
    }

    TANDEM_INLINE T& operator()(Index x, Index y) const {
        return (*this)[Item<2>{{x, y}}];
    }
    TANDEM_INLINE T& operator()(Index x, Index y, Index z) const {
        return (*this)[Item<3>{{x, y, z}}];
    }

    /// The buffer's extent. A one-dimensional buffer under a grid of more dimensions takes the grid's rows as its own.
    TANDEM_INLINE Index extent(int dimension) const {
        return extents_[dimension];
    }
    /// The elements from one row to the next.
    TANDEM_INLINE Index pitch() const {
        return extents_[0];
    }
    /// The elements of the whole buffer.
    TANDEM_INLINE Index size() const {
        return extents_[0] * extents_[1] * extents_[2];
    }

    /// The elements that are there. `data()`, `begin()` and `end()` cover just these.
    TANDEM_INLINE Range window() const {
        return window_;
    }
    TANDEM_INLINE T* data() const {
        return data_;
    }
    TANDEM_INLINE T* begin() const {
        return data_;
    }
    TANDEM_INLINE T* end() const {
        return data_ + window_.size();
    }

private:
    friend class View<const T>;

    T* data_;
    Range window_;
    Index extents_[3];
    const detail::ViewCheck* check_;
    detail::Checking checking_;
};

namespace detail {

template <class Parameter>
inline constexpr bool is_view = false;
template <class T>
inline constexpr bool is_view<View<T>> = true;

}  // namespace detail
}  // namespace tandem
