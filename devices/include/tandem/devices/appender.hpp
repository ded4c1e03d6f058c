#pragma once

#include <tandem/devices/atomics.hpp>
#include <tandem/devices/binding.hpp>

#include <new>

namespace tandem {

/// A kernel's way to add to an append list. Each device, and each CPU thread, fills a part of its own, so the order
/// of the elements is not defined.
template <class T>
class Appender {
public:
    TANDEM_INLINE explicit Appender(const detail::Binding& binding)
        : elements_(static_cast<T*>(binding.data)),
          room_(binding.window.last),
          count_(binding.count),
          pile_(binding.pile) {}

    /// Adds a copy. Any item may call it, any number of times.
    TANDEM_INLINE void push(const T& element) const {
#if !TANDEM_ON_GPU
        if (pile_ != nullptr) {
            new (pile_->extend(sizeof(T))) T(element);
            return;
        }
#endif
        // Counting on past the end tells the runtime how much room the next attempt needs.
        const auto slot = static_cast<Index>(atomic_add(*count_, 1));
        if (slot < room_) elements_[slot] = element;
    }

private:
    T* elements_;
    Index room_;
    std::uint64_t* count_;
    detail::Pile* pile_;
};

}  // namespace tandem
