#pragma once

#include <tandem/queues/range.hpp>
#include <tandem/runtime/event.hpp>
#include <tandem/runtime/random_access_iterator.hpp>

#include <concepts>
#include <cstddef>
#include <span>
#include <utility>

namespace tandem {

namespace detail {

template <class Exposed, class T>
concept SameOrConst = std::same_as<Exposed, T> || std::same_as<Exposed, const T>;

/// The host's turn at some elements of a buffer or list. Ending it lets the work that it held go on.
class HostTurn {
public:
    HostTurn() = default;
    explicit HostTurn(TaskHandle task) : task_(std::move(task)) {}
    HostTurn(HostTurn&& other) noexcept
        : task_(std::move(other.task_)),
          data_(std::exchange(other.data_, nullptr)),
          size_(std::exchange(other.size_, 0)) {}
    HostTurn& operator=(HostTurn other) noexcept {
        std::swap(task_, other.task_);
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
        return *this;
    }
    ~HostTurn();

    void expose(void* data, Index size) {
        data_ = data;
        size_ = size;
    }

    Task& task() const { return task_.task(); }
    void* data() const { return data_; }
    Index size() const { return size_; }

private:
    TaskHandle task_;
    void* data_ = nullptr;
    Index size_ = 0;
};

}  // namespace detail

/// Host access to elements of a buffer, indexed from 0 like a span. While it lives, the memory stays alive and work
/// that conflicts with it is held back; for the thread that took it, waiting for such work throws.
template <class T>
class HostAccess {
public:
    using value_type = std::remove_const_t<T>;

    HostAccess() = default;
    explicit HostAccess(detail::HostTurn turn) : turn_(std::move(turn)) {}

    T& operator[](Index index) const { return data()[index]; }
    T* data() const { return static_cast<T*>(turn_.data()); }
    Index size() const { return turn_.size(); }
    bool empty() const { return size() == 0; }

    /// A span of a temporary would dangle, so only a named object gives one.
    std::span<T> span() const& { return {data(), static_cast<std::size_t>(size())}; }
    std::span<T> span() const&& = delete;

    template <detail::SameOrConst<T> Exposed>
    operator std::span<Exposed>() const& {
        return span();
    }
    template <detail::SameOrConst<T> Exposed>
    operator std::span<Exposed>() const&& = delete;

    detail::RandomAccessIterator<T> begin() const { return {data()}; }
    detail::RandomAccessIterator<T> end() const { return {data() + size()}; }

    /// Ends the access early, and leaves this object empty.
    void release() { turn_ = {}; }

private:
    detail::HostTurn turn_;
};

/// As HostAccess, for elements in the memory of a device, which the host cannot index.
template <class T>
class DeviceAccess {
public:
    explicit DeviceAccess(detail::HostTurn turn) : turn_(std::move(turn)) {}

    T* data() const { return static_cast<T*>(turn_.data()); }
    Index size() const { return turn_.size(); }
    void release() { turn_ = {}; }

private:
    detail::HostTurn turn_;
};

}  // namespace tandem
