#pragma once

#include <tandem/devices/reducer.hpp>

#include <cstddef>
#include <cstring>
#include <new>
#include <type_traits>

namespace tandem::detail {

/// One reduction of a task without its types: the rule, and the total that the host has so far.
struct Reduction {
    static constexpr std::size_t max_operation_bytes = 64;

    template <class T, class Operation>
    explicit Reduction(const ReductionRule<T, Operation>& given)
        : combine([](const void* stored_rule, void* into, const void* other) {
              const auto& typed = *static_cast<const ReductionRule<T, Operation>*>(stored_rule);
              T value = typed.identity;
              std::memcpy(&value, other, sizeof value);
              T& sum = *static_cast<T*>(into);
              sum = typed.operation(sum, value);
          }) {
        static_assert(sizeof(T) <= max_reduced_bytes && alignof(T) <= 16,
                      "a reduced value may take 256 bytes, aligned to 16 at most");
        static_assert(std::is_trivially_copyable_v<Operation> && sizeof(Operation) <= max_operation_bytes &&
                          alignof(Operation) <= 16,
                      "the operation of a reduction must be a trivially copyable function object of up to 64 bytes");
        new (rule) ReductionRule<T, Operation>(given);
        new (total) T(given.identity);
    }

    /// `other` need not be aligned.
    void add(const void* other) { combine(rule, total, other); }

    void (*combine)(const void* rule, void* total, const void* other);
    alignas(16) std::byte rule[max_operation_bytes + max_reduced_bytes];
    alignas(16) std::byte total[max_reduced_bytes];
};

}  // namespace tandem::detail
