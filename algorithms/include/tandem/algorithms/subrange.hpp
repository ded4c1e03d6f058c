#pragma once

#include <tandem/algorithms/detail/checks.hpp>
#include <tandem/runtime/buffer.hpp>

#include <type_traits>
#include <utility>

namespace tandem {

/// Some elements of a buffer, to give an algorithm in place of all: `Subrange{buffer, {first, last}}`. `T` is const for
/// a const buffer. It refers to the buffer, which must live until the algorithm has returned.
template <class T, class Element = std::remove_const_t<T>>
class Subrange {
public:
    using Value = std::remove_const_t<T>;
    using Owner = std::conditional_t<std::is_const_v<T>, const Buffer<Element>, Buffer<Element>>;

    explicit Subrange(Owner& buffer) : Subrange(buffer, {0, buffer.size()}) {}

    /// Throws UsageError unless the buffer has these elements.
    Subrange(Owner& buffer, Range elements) : buffer_(&buffer), elements_(elements) {
        detail::check_subrange(elements, buffer.size());
    }

    Owner& buffer() const { return *buffer_; }
    Range elements() const { return elements_; }
    Index first() const { return elements_.first; }
    Index size() const { return elements_.size(); }

    /// For Tandem's own functions.
    detail::Place place() const { return {buffer_, elements_}; }

private:
    Owner* buffer_;
    Range elements_;
};

template <class T>
Subrange(Buffer<T>&) -> Subrange<T, T>;
template <class T>
Subrange(const Buffer<T>&) -> Subrange<const T, T>;
template <class T>
Subrange(Buffer<T>&, Range) -> Subrange<T, T>;
template <class T>
Subrange(const Buffer<T>&, Range) -> Subrange<const T, T>;

namespace detail {

template <class Data>
struct DataTraits {};
template <class T>
struct DataTraits<Buffer<T>> {
    using Exposed = T;
};
template <class T>
struct DataTraits<const Buffer<T>> {
    using Exposed = const T;
};
template <class T, class Element>
struct DataTraits<Subrange<T, Element>> {
    using Exposed = T;
};
template <class T, class Element>
struct DataTraits<const Subrange<T, Element>> : DataTraits<Subrange<T, Element>> {};

template <class Data>
using Exposed = typename DataTraits<std::remove_reference_t<Data>>::Exposed;

}  // namespace detail

/// A Buffer or a Subrange. A buffer of several dimensions counts as the run of all its elements.
template <class Data>
concept InputData = requires {
    typename detail::Exposed<Data>;
};

/// The same, of a buffer that is not const.
template <class Data>
concept OutputData = InputData<Data> && !std::is_const_v<detail::Exposed<Data>>;

/// The type of its elements, without const.
template <InputData Data>
using ElementOf = std::remove_const_t<detail::Exposed<Data>>;

}  // namespace tandem
