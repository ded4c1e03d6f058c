// What Python and NumPy do with numbers, where C++ does otherwise.

using tandem::detail::bits_as;

/// A compiler may take a loop without effects to end, and drop it.
#define TANDEM_MAY_NOT_END asm volatile("")

#if TANDEM_ON_GPU || defined(__clang__)
#define TANDEM_UNROLL _Pragma("unroll")
#else
#define TANDEM_UNROLL _Pragma("GCC unroll 128")
#endif

template <class T>
constexpr bool is_float = T(0.5) != 0 && T(0.5) != 1;
template <class T>
constexpr bool is_signed = T(-1) < T(0);

TANDEM_KERNEL double from_bits(uint64_t bits) {
    return bits_as<double>(bits);
}

// An earlier failure comes first. g++ 12 vectorises these two choices, but not one that joins their conditions.
TANDEM_KERNEL void fail_if(bool has_failed, uint32_t site, uint32_t& failure) {
    const uint32_t now = has_failed ? site : 0;
    failure = failure != 0 ? failure : now;
}
TANDEM_KERNEL uint64_t failed_at(uint32_t failure, uint32_t site, int64_t index) {
    constexpr int64_t most = (int64_t{1} << (63 - site_bits)) - 1;
    return failure != 0 ? failure : uint64_t(Maximum{}(Minimum{}(index, most), -most)) << site_bits | site;
}

/// For code that no item of this launch gets to.
template <class T>
TANDEM_KERNEL T& unreachable() {
    return reinterpret_cast<T&>(tandem::detail::spare<sizeof(T)>);
}

template <class One, class Other>
TANDEM_KERNEL int compare(One one, Other other) {
    if ((one < 0) != (other < 0)) return one < 0 ? -1 : 1;
    return uint64_t(one) < uint64_t(other) ? -1 : uint64_t(one) > uint64_t(other);
}

template <class To, class From>
TANDEM_KERNEL bool fits(From number) {
    return (From(To(number)) == number) & ((To(number) < 0) == (number < 0));
}

template <class T>
TANDEM_KERNEL bool is_infinite(T number) {
    if constexpr (is_float<T>) return fabs(number) == T(from_bits(0x7ffULL << 52));
    return false;
}

template <class T>
TANDEM_KERNEL T absolute(T number) {
    if constexpr (is_float<T>)
        return fabs(number);
    else
        return number < 0 ? T(0 - uint64_t(number)) : number;
}

template <class T>
TANDEM_KERNEL T conjugate(T number) {
    return number;
}
template <class T>
TANDEM_KERNEL T reciprocal(T number) {
    return 1 / number;
}
template <class T>
TANDEM_KERNEL T sign(T number) {
    return number > 0 ? T(1) : number < 0 ? T(-1) : number + T(0);
}
template <class T>
TANDEM_KERNEL T minimum(T one, T other) {
    return (one < other) | (one != one) ? one : other;
}
template <class T>
TANDEM_KERNEL T maximum(T one, T other) {
    return (one > other) | (one != one) ? one : other;
}
template <class T>
TANDEM_KERNEL T radians(T angle) {
    return angle * T(3.141592653589793 / 180);
}
template <class T>
TANDEM_KERNEL T degrees(T angle) {
    return angle * T(180 / 3.141592653589793);
}

template <class T>
TANDEM_KERNEL T truncated_rest(T number, T divisor) {
    return divisor == 0 || (is_signed<T> && divisor == T(-1)) ? 0 : T(number % divisor);
}

template <class T>
TANDEM_KERNEL T modulo(T number, T divisor) {
    T rest;
    if constexpr (is_float<T>)
        rest = fmod(number, divisor);
    else
        rest = truncated_rest(number, divisor);
    if constexpr (is_float<T>)
        if (rest == 0) return copysign(rest, divisor);
    return rest != 0 && (rest < 0) != (divisor < 0) ? T(rest + divisor) : rest;
}

template <class T>
TANDEM_KERNEL T floor_divide(T number, T divisor) {
    if constexpr (is_float<T>) {
        if (divisor == 0) return number / divisor;
        const T rest = fmod(number, divisor);
        const T whole = rint((number - rest) / divisor) - T(rest != 0 && (rest < 0) != (divisor < 0));
        return whole != 0 ? whole : copysign(T(0), number / divisor);
    } else {
        if (divisor == 0 || (is_signed<T> && divisor == T(-1))) return T(uint64_t(number) * uint64_t(divisor));
        return T(number / divisor - (number % divisor != 0 && (number < 0) != (divisor < 0)));
    }
}

template <class T>
TANDEM_KERNEL T power(T base, T exponent) {
    if constexpr (is_float<T>) {
        return pow(base, exponent);
    } else {
        uint64_t result = 1;
        for (uint64_t factor = base; exponent > 0; exponent /= 2, factor *= factor)
            result *= exponent % 2 != 0 ? factor : 1;
        return T(result);
    }
}

template <class T>
TANDEM_KERNEL T shift_left(T number, T count) {
    return uint64_t(count) < 8 * sizeof(T) ? T(uint64_t(number) << count) : 0;
}
template <class T>
TANDEM_KERNEL T shift_right(T number, T count) {
    return uint64_t(count) < 8 * sizeof(T) ? T(number >> count) : T(number < 0 ? -1 : 0);
}

/// Whether a result that has wrapped round is far from what floating point makes of it.
TANDEM_KERNEL bool is_far(double about, uint64_t wrapped) {
    return !(fabs(about - double(int64_t(wrapped))) < 0x1p62);
}
TANDEM_KERNEL bool add_overflows(int64_t one, int64_t other) {
    const int64_t sum = uint64_t(one) + uint64_t(other);
    return ((one ^ sum) & (other ^ sum)) < 0;
}
TANDEM_KERNEL bool subtract_overflows(int64_t one, int64_t other) {
    return ((one ^ other) & (one ^ int64_t(uint64_t(one) - uint64_t(other)))) < 0;
}
TANDEM_KERNEL bool multiply_overflows(int64_t one, int64_t other) {
    return is_far(double(one) * double(other), uint64_t(one) * uint64_t(other));
}
TANDEM_KERNEL bool negative_overflows(int64_t number) {
    return uint64_t(number) == uint64_t{1} << 63;
}
TANDEM_KERNEL bool absolute_overflows(int64_t number) {
    return negative_overflows(number);
}
TANDEM_KERNEL bool floor_divide_overflows(int64_t number, int64_t divisor) {
    return negative_overflows(number) & (divisor == -1);
}
TANDEM_KERNEL bool power_overflows(int64_t base, int64_t exponent) {
    return absolute(base) != 1 && exponent > 0 && is_far(pow(double(base), double(exponent)), power(base, exponent));
}
TANDEM_KERNEL bool left_shift_overflows(int64_t number, int64_t count) {
    return shift_right(shift_left(number, count), count) != number;
}

TANDEM_KERNEL int64_t advance(int64_t count, int64_t step, int64_t stop) {
    return add_overflows(count, step) ? stop : count + step;
}

/// NumPy's float16.
struct Half {
    uint16_t bits;

    TANDEM_KERNEL Half(double number) {
        const uint64_t wide = bits_as<uint64_t>(number);
        const int exponent = Maximum{}(int(wide >> 52 & 0x7ff) - 1023, -14);
        bits = uint16_t(wide >> 63 << 15);
        if (exponent > 15) {
            bits |= number != number ? 0x7e00 : 0x7c00;
        } else {  // Rounding up carries into the exponent.
            bits |= ((exponent + 14) << 10) + int(rint(fabs(number) * from_bits(uint64_t(1023 + 10 - exponent) << 52)));
        }
    }

    TANDEM_KERNEL operator float() const {
        const uint32_t sign = uint32_t(bits >> 15) << 31, rest = uint32_t(bits & 0x7fff) << 13;
        const bool is_special = (bits & 0x7c00) == 0x7c00;
        return is_special ? bits_as<float>(sign | rest | 0x7f800000) : bits_as<float>(sign | rest) * 0x1p112f;
    }
};

template <class T>
struct Complex {
    T real;
    T imag;

    friend TANDEM_KERNEL Complex operator-(Complex one) { return {-one.real, -one.imag}; }
    friend TANDEM_KERNEL Complex operator+(Complex one, Complex other) {
        return {one.real + other.real, one.imag + other.imag};
    }
    friend TANDEM_KERNEL Complex operator-(Complex one, Complex other) {
        return {one.real - other.real, one.imag - other.imag};
    }
    friend TANDEM_KERNEL Complex operator*(Complex one, Complex other) {
        return {one.real * other.real - one.imag * other.imag, one.real * other.imag + one.imag * other.real};
    }
    /// By Smith's method, whose steps do not overflow.
    friend TANDEM_KERNEL Complex operator/(Complex one, Complex other) {
        if (fabs(other.real) < fabs(other.imag)) one = {one.imag, -one.real}, other = {other.imag, -other.real};
        const T ratio = other.real != 0 ? other.imag / other.real : 0, scale = other.real + other.imag * ratio;
        return {(one.real + one.imag * ratio) / scale, (one.imag - one.real * ratio) / scale};
    }
    friend TANDEM_KERNEL bool operator==(Complex one, Complex other) {
        return (one.real == other.real) & (one.imag == other.imag);
    }
    friend TANDEM_KERNEL bool operator!=(Complex one, Complex other) { return !(one == other); }

    friend TANDEM_KERNEL bool is_true(Complex one) { return one != Complex{}; }
    friend TANDEM_KERNEL bool is_infinite(Complex one) { return is_infinite(one.real) | is_infinite(one.imag); }
    friend TANDEM_KERNEL T absolute(Complex one) { return hypot(one.real, one.imag); }
    friend TANDEM_KERNEL Complex conjugate(Complex one) { return {one.real, -one.imag}; }
    friend TANDEM_KERNEL Complex reciprocal(Complex one) { return Complex{1, 0} / one; }
    friend TANDEM_KERNEL Complex exp(Complex one) {
        return {::exp(one.real) * ::cos(one.imag), ::exp(one.real) * ::sin(one.imag)};
    }
    friend TANDEM_KERNEL Complex log(Complex one) { return {::log(absolute(one)), atan2(one.imag, one.real)}; }
    friend TANDEM_KERNEL Complex sin(Complex one) {
        return {::sin(one.real) * cosh(one.imag), ::cos(one.real) * sinh(one.imag)};
    }
    friend TANDEM_KERNEL Complex cos(Complex one) {
        return {::cos(one.real) * cosh(one.imag), -::sin(one.real) * sinh(one.imag)};
    }
    friend TANDEM_KERNEL Complex sqrt(Complex one) {
        const T larger = ::sqrt((absolute(one) + fabs(one.real)) / 2),
                lesser = larger != 0 ? fabs(one.imag) / (2 * larger) : 0;
        return one.real >= 0 ? Complex{larger, copysign(lesser, one.imag)}
                             : Complex{lesser, copysign(larger, one.imag)};
    }
    friend TANDEM_KERNEL Complex power(Complex base, Complex exponent) {
        if (exponent.imag != 0 || exponent.real != rint(exponent.real) || fabs(exponent.real) > 100)
            return is_true(base) ? exp(exponent * log(base)) : Complex{};
        Complex result{1, 0};
        for (int left = int(fabs(exponent.real)); left > 0; left /= 2, base = base * base)
            result = left % 2 != 0 ? result * base : result;
        return exponent.real < 0 ? reciprocal(result) : result;
    }
};

template <class T, class From>
TANDEM_KERNEL Complex<T> to_complex(From number) {
    return {T(number), 0};
}
template <class T, class From>
TANDEM_KERNEL Complex<T> to_complex(Complex<From> number) {
    return {T(number.real), T(number.imag)};
}
