// What a kernel from source sees. It includes no header, since those take longer to compile than most kernels do.

#if TANDEM_ON_GPU
#define TANDEM_KERNEL __device__ inline
#define TANDEM_GLOBAL __device__
#else
#define TANDEM_KERNEL inline
#define TANDEM_GLOBAL
#endif

namespace tandem {

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;
using Index = int64_t;

template <int Dimensions>
struct Item {
    Index indices[Dimensions];

    TANDEM_KERNEL Index operator[](int dimension) const { return indices[dimension]; }
};

template <>
struct Item<1> {
    Index indices[1];

    TANDEM_KERNEL Index operator[](int) const { return indices[0]; }
    TANDEM_KERNEL operator Index() const { return indices[0]; }
};

struct Sum {
    template <class T>
    TANDEM_KERNEL T operator()(T one, T other) const {
        return one + other;
    }
};

struct Minimum {
    template <class T>
    TANDEM_KERNEL T operator()(T one, T other) const {
        return other < one ? other : one;
    }
};

struct Maximum {
    template <class T>
    TANDEM_KERNEL T operator()(T one, T other) const {
        return one < other ? other : one;
    }
};

namespace detail {

template <class... Types>
struct List {};

template <class One, class Other>
constexpr bool is_same = false;
template <class T>
constexpr bool is_same<T, T> = true;

template <class To, class From>
TANDEM_KERNEL To bits_as(const From& from) {
    union {
        From from;
        To to;
    } both{from};
    return both.to;
}

/// A frame starts with this. Then each number has a word, and each access seven: an address, the first offset there and
/// the one past the last, and four that depend on its kind.
struct Head {
    Index first[3];
    Index last[3];
    Index grid_first[3];
    Index grid_last[3];
    char* report;
    char* reduction_space;
    Index access;
    Index kind;
    Index element;
};

/// What went wrong on one thread, as for a Violation.
struct Trouble {
    enum Kind { outside_footprint, left_unset, no_such_bin, failed };

    int access = 0;
    Kind kind = failed;
    Index element = 0;
    Index first = 0;
    Index last = 0;
};

/// What a parameter is made for.
struct Context {
    const Index* words;
    int access;
    bool is_checked;
    Trouble* trouble;
};

/// Stands in for an element that is outside a footprint.
template <int Bytes>
struct alignas(256) Spare {
    char bytes[Bytes];
};
template <int Bytes>
TANDEM_GLOBAL Spare<Bytes> spare;

/// Unless CUDA is told that an address is not in scratch memory, each access has to find that out.
template <class T>
TANDEM_KERNEL T* elements_at(Index address) {
#if defined(__CUDA_ARCH__)
    return static_cast<T*>(__cvta_global_to_generic(address));
#else
    return reinterpret_cast<T*>(address);
#endif
}

/// The host knows only the size of a struct.
template <int Bytes>
struct Opaque {
    char bytes[Bytes];
};

template <class Declared, class Given>
constexpr bool is_same_element = is_same<const Declared, const Given>;
template <class Declared, int Bytes>
constexpr bool is_same_element<Declared, const Opaque<Bytes>> = sizeof(Declared) == Bytes;
template <class Declared>
constexpr bool is_same_element<Declared, const int64_t> =
    is_same<Declared, const long> || is_same<Declared, const long long>;
template <class Declared>
constexpr bool is_same_element<Declared, const uint64_t> =
    is_same<Declared, const unsigned long> || is_same<Declared, const uint64_t>;

}  // namespace detail

template <class T>
class View {
public:
    TANDEM_KERNEL explicit View(const detail::Context& context)
        : context_(context),
          origin_(detail::elements_at<T>(context.words[0] - context.words[1] * Index(sizeof(T)))),
          first_(context.words[1]),
          last_(context.words[2]),
          extents_{context.words[3], context.words[4], context.words[5]},
          pitch_(context.words[6]) {}

    TANDEM_KERNEL operator View<const T>() const { return View<const T>{context_}; }

    TANDEM_KERNEL T& operator[](Index offset) const {
        if (!context_.is_checked || uint64_t(offset - first_) < uint64_t(last_ - first_)) return origin_[offset];
        *context_.trouble = {context_.access, detail::Trouble::outside_footprint, offset, first_, last_};
        return reinterpret_cast<T&>(detail::spare<sizeof(T)>);
    }
    TANDEM_KERNEL T& operator[](Item<1> item) const { return (*this)[item[0]]; }
    TANDEM_KERNEL T& operator[](Item<2> item) const { return (*this)(item[0], item[1]); }
    TANDEM_KERNEL T& operator[](Item<3> item) const { return (*this)(item[0], item[1], item[2]); }
    TANDEM_KERNEL T& operator()(Index x, Index y) const { return (*this)[x + pitch_ * y]; }
    TANDEM_KERNEL T& operator()(Index x, Index y, Index z) const { return (*this)[x + pitch_ * (y + extents_[1] * z)]; }

    TANDEM_KERNEL Index extent(int dimension) const { return extents_[dimension]; }
    TANDEM_KERNEL Index pitch() const { return pitch_; }
    TANDEM_KERNEL Index size() const { return extents_[0] * extents_[1] * extents_[2]; }

private:
    detail::Context context_;
    /// Where element 0 would be.
    T* origin_;
    Index first_;
    Index last_;
    Index extents_[3];
    Index pitch_;
};

namespace detail {

/// Combines a value into one of the bins of a reduction. Each kind of device defines it.
template <class T, class Operation>
TANDEM_KERNEL void add_to_bin(const Index* words, Index index, T value);

}  // namespace detail

template <class T, class Operation = Sum>
class Reducer {
public:
    TANDEM_KERNEL Reducer(const detail::Context& context, T* total, bool is_lone)
        : context_(context), total_(total), is_lone_(is_lone) {}

    TANDEM_KERNEL void add(T value) const { *total_ = Operation{}(*total_, value); }

    TANDEM_KERNEL void add(Index bin, T value) const {
        const Index first = context_.words[1];
        if (__builtin_expect(uint64_t(bin - first) >= uint64_t(size()), 0)) {
            *context_.trouble = {context_.access, detail::Trouble::no_such_bin, bin, first, first + size()};
        } else if (is_lone_) {
            add(value);
        } else {
            detail::add_to_bin<T, Operation>(context_.words, bin - first, value);
        }
    }

    TANDEM_KERNEL Index size() const { return context_.words[2] - context_.words[1]; }

private:
    detail::Context context_;
    T* total_;
    bool is_lone_;
};

namespace detail {

constexpr int most_lanes = 64;

// What a thread holds for each kind of argument. Its `Room` is a variable apart, so that the rest can stay in
// registers.

template <class T>
struct Number {
    static constexpr int words = 1;
    static constexpr int accesses = 0;
    static constexpr bool reduces = false;
    static constexpr int lanes = 1;

    struct Room {};

    TANDEM_KERNEL Number(const Context& context, Room&) : value(bits_as<T>(*context.words)) {}
    TANDEM_KERNEL T in_lane(int) const { return value; }

    T value;
};

template <class Given>
struct Elements {
    static constexpr int words = 7;
    static constexpr int accesses = 1;
    static constexpr bool reduces = false;
    static constexpr int lanes = 1;

    struct Room {};

    TANDEM_KERNEL Elements(const Context& of, Room&) : context(of) {}
    TANDEM_KERNEL const Elements& in_lane(int) const { return *this; }

    template <class T>
    TANDEM_KERNEL operator View<T>() const {
        static_assert(is_same_element<const T, const Given>, "a View's type must be that of its buffer's elements");
        static_assert(is_same<T, const T> || !is_same<Given, const Given>, "a View of what is only read must be const");
        return View<T>{context};
    }

    Context context;
};

/// Its fourth word is the identity.
template <class T, class Operation, bool HasOneBin>
struct Totals {
    static constexpr int words = 7;
    static constexpr int accesses = 1;
    static constexpr bool reduces = true;
    /// The totals that it keeps apart, so that a loop vectorises though sums may not be reordered.
    static constexpr int lanes = TANDEM_ON_GPU || !HasOneBin ? 1 : most_lanes;

    using Room = T[lanes];

    TANDEM_KERNEL Totals(const Context& of, Room& room) : context(of), totals(room) {
        for (T& total : room) total = identity();
    }
    TANDEM_KERNEL Reducer<T, Operation> in_lane(int lane) {
        return {context, &totals[lanes > 1 ? lane : 0], HasOneBin};
    }
    TANDEM_KERNEL T identity() const { return bits_as<T>(context.words[3]); }
    TANDEM_KERNEL Index size() const { return context.words[2] - context.words[1]; }

    Context context;
    T* totals;
};

/// Calls `function` with what is held for each parameter.
template <class Function, class... Held>
TANDEM_KERNEL void hold(List<>, Context, Function& function, Held&... held) {
    function(held...);
}

template <class Next, class... Rest, class Function, class... Held>
TANDEM_KERNEL void hold(List<Next, Rest...>, Context context, Function& function, Held&... held) {
    context.access += Next::accesses;
    typename Next::Room room;
    Next next{context, room};
    context.words += Next::words;
    hold(List<Rest...>{}, context, function, held..., next);
}

/// Calls it, and keeps the greatest number that it has returned.
template <class Worst, class Kernel, class... Given>
TANDEM_KERNEL void call(Worst& worst, Kernel kernel, Given... given) {
    if constexpr (is_same<decltype(kernel(given...)), void>) {
        kernel(given...);
    } else {
        const Worst result = static_cast<Worst>(kernel(given...));
        worst = worst < result ? result : worst;
    }
}

/// Wide enough for what it returns, and no wider, which would cost vector lanes.
template <class Kernel, class... Given>
TANDEM_KERNEL auto no_failure(Kernel kernel, Given... given) {
    if constexpr (is_same<decltype(kernel(given...)), void>) {
        return uint32_t{0};
    } else if constexpr (sizeof(kernel(given...)) <= 4) {
        return uint32_t{0};
    } else {
        return uint64_t{0};
    }
}

}  // namespace detail
}  // namespace tandem

using tandem::Index;
using tandem::int16_t;
using tandem::int32_t;
using tandem::int8_t;
using tandem::Item;
using tandem::Maximum;
using tandem::Minimum;
using tandem::Reducer;
using tandem::Sum;
using tandem::uint16_t;
using tandem::uint32_t;
using tandem::uint8_t;
using tandem::View;
// Before version 7, hipRTC has these itself, and not always as the same types.
#if !defined(__HIPCC_RTC__) || HIP_VERSION_MAJOR >= 7
using tandem::int64_t;
using tandem::uint64_t;
#endif
