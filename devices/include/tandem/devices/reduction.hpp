#pragma once

#include <tandem/devices/reducer.hpp>

#include <cstring>
#include <new>
#include <type_traits>

namespace tandem::detail {

template <class T, class Operation>
struct ReductionRule {
    Operation operation;
    T identity;
};

/// A ReductionRule without its types.
struct Reduction {
    static constexpr std::size_t max_operation_bytes = 64;

    template <class T, class Operation>
    explicit Reduction(const ReductionRule<T, Operation>& given)
        : element_bytes(sizeof(T)),
          is_one_word(detail::is_one_word<T>),
          is_exact(std::is_integral_v<T>),
          clear_([](const Reduction& self, void* totals, Index count) {
              const T identity = self.rule<T, Operation>().identity;
              for (Index index = 0; index < count; ++index) new (static_cast<T*>(totals) + index) T(identity);
          }),
          combine_([](const Reduction& self, void* totals, const void* others, Index count) {
              const ReductionRule<T, Operation> rule = self.rule<T, Operation>();
              for (Index index = 0; index < count; ++index) {
                  T value = rule.identity;
                  std::memcpy(static_cast<void*>(&value), static_cast<const char*>(others) + index * sizeof(T),
                              sizeof(T));
                  T& total = static_cast<T*>(totals)[index];
                  total = rule.operation(total, value);
              }
          }) {
        static_assert(sizeof(T) <= max_reduced_bytes && alignof(T) <= 16,
                      "a reduced value may take 256 bytes, aligned to 16 at most");
        static_assert(std::is_trivially_copyable_v<Operation> && sizeof(Operation) <= max_operation_bytes &&
                          alignof(Operation) <= 16,
                      "the operation of a reduction must be a trivially copyable function object of up to 64 bytes");
        new (rule_) ReductionRule<T, Operation>(given);
    }

    template <class T, class Operation>
    const ReductionRule<T, Operation>& rule() const {
        return *reinterpret_cast<const ReductionRule<T, Operation>*>(rule_);
    }

    /// Sets them to the identity.
    void clear(void* totals, Index count) const { clear_(*this, totals, count); }
    /// `others` need not be aligned. Throws what the operation throws.
    void combine(void* totals, const void* others, Index count) const { combine_(*this, totals, others, count); }

    Index element_bytes;
    bool is_one_word;
    /// Its result does not depend on the order.
    bool is_exact;

private:
    void (*clear_)(const Reduction&, void*, Index);
    void (*combine_)(const Reduction&, void*, const void*, Index);
    alignas(16) std::byte rule_[max_operation_bytes + max_reduced_bytes];
};

}  // namespace tandem::detail
