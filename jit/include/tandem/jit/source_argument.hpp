#pragma once

// The arguments of a kernel from source, without their types.

#include <tandem/runtime/access.hpp>

#include <array>
#include <cstring>
#include <type_traits>

namespace tandem::detail {

struct ElementType {
    /// With NumPy's letters.
    enum class Kind : char { boolean = 'b', integer = 'i', natural = 'u', floating = 'f', other = 'V' };

    Kind kind = Kind::other;
    int bytes = 0;

    template <class T>
    static constexpr ElementType of() {
        return {std::is_same_v<T, bool>       ? Kind::boolean
                : std::is_floating_point_v<T> ? Kind::floating
                : !std::is_integral_v<T>      ? Kind::other
                : std::is_signed_v<T>         ? Kind::integer
                                              : Kind::natural,
                sizeof(T)};
    }

    friend bool operator==(ElementType, ElementType) = default;
};

/// What the code for a kernel depends on.
struct SourceParameter {
    enum class Role : char { number, reads, writes, sum, minimum, maximum };

    Role role = Role::number;
    ElementType type = {};
    /// Of a reducer. The dispatch sets it.
    bool has_one_bin = false;

    bool is_view() const { return role == Role::reads || role == Role::writes; }
    bool is_reducer() const { return role >= Role::sum; }

    friend bool operator==(SourceParameter, SourceParameter) = default;
};

struct SourceArgument {
    using Role = SourceParameter::Role;

    SourceParameter parameter = {};
    /// Of a number.
    std::array<std::byte, 8> value = {};
    /// Of an access.
    const BufferHandle* buffer = nullptr;
    AccessMode mode = AccessMode::read;
    Footprint footprint = whole;
    /// Null: the operation's own identity.
    const void* identity = nullptr;

    template <class T>
    static SourceArgument of(T number) requires std::is_arithmetic_v<T> {
        static_assert(sizeof(T) <= sizeof(value), "a kernel from source takes no long double");
        SourceArgument argument{{Role::number, ElementType::of<T>()}};
        std::memcpy(argument.value.data(), &number, sizeof number);
        return argument;
    }

    template <class T>
    static SourceArgument of(const Access<View<T>>& access) {
        const SourceParameter view{std::is_const_v<T> ? Role::reads : Role::writes,
                                   ElementType::of<std::remove_const_t<T>>()};
        return {view, {}, &access.buffer, access.mode, access.footprint};
    }

    template <class T, class Operation>
    static SourceArgument of(const Access<Reducer<T, Operation>>& access) {
        constexpr Role role = std::is_same_v<Operation, Sum>       ? Role::sum
                              : std::is_same_v<Operation, Minimum> ? Role::minimum
                                                                   : Role::maximum;
        static_assert(role != Role::maximum || std::is_same_v<Operation, Maximum>,
                      "a kernel from source reduces by Sum, Minimum or Maximum");
        return {{role, ElementType::of<T>()}, {}, &access.buffer, AccessMode::reduce, access.footprint,
                &access.rule.identity};
    }
};

}  // namespace tandem::detail
