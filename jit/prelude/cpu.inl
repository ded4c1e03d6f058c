// Runs `Kernel` over a box of items on a host thread. A reducer's fifth word is the total so far of a lone bin, and its
// sixth says whether other threads add to the same bins.

#if TANDEM_IS_SERIAL
#define TANDEM_INDEPENDENT_ITERATIONS
#elif defined(__clang__)
#define TANDEM_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define TANDEM_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

#define TANDEM_IN_PLACE __attribute__((always_inline))

namespace tandem::detail {

template <class T, class Operation>
inline void add_to_bin(const Index* words, Index index, T value) {
    T& bin = reinterpret_cast<T*>(words[0])[index];
    asm volatile("");  // Items may meet in a bin, so their loop must not be vectorised.
    if (words[5] == 0) return void(bin = Operation{}(bin, value));
    if constexpr (is_same<Operation, Sum> && T(0.5) == 0) {
        __atomic_fetch_add(&bin, value, __ATOMIC_RELAXED);
    } else {
        T old, wanted;
        __atomic_load(&bin, &old, __ATOMIC_RELAXED);
        do wanted = Operation{}(old, value);
        while (!__atomic_compare_exchange(&bin, &old, &wanted, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    }
}

template <class Held>
void hand_in(Held&, Index*) {}

template <class T, class Operation, bool HasOneBin>
void hand_in(Totals<T, Operation, HasOneBin>& held, Index* words) {
    for (int half = held.lanes / 2; half > 0; half /= 2) {
        for (int lane = 0; lane < half; ++lane)
            held.totals[lane] = Operation{}(held.totals[lane], held.totals[lane + half]);
    }
    if (!HasOneBin) return held.size() > 0 ? add_to_bin<T, Operation>(words, 0, held.totals[0]) : void();
    const T total = Operation{}(bits_as<T>(words[4]), held.totals[0]);
    __builtin_memcpy(words + 4, &total, sizeof total);
}

template <bool HasLanes, class Function, class RunAt>
TANDEM_IN_PLACE inline void run_in_vectors(Function kernel, Index x, Index end, const RunAt& run_at) {
    if constexpr (HasLanes) {
        for (; x < end; x += most_lanes) {
            const int used = end - x < most_lanes ? int(end - x) : most_lanes;
            TANDEM_INDEPENDENT_ITERATIONS
            for (int lane = 0; lane < used; ++lane) run_at(kernel, x + lane, lane);
        }
    } else {
        TANDEM_INDEPENDENT_ITERATIONS
        for (; x < end; ++x) run_at(kernel, x, 0);
    }
}

#ifdef TANDEM_INTERIOR
struct Interior {
    template <class... Given>
    auto operator()(Given... given) const {
        return ::TANDEM_INTERIOR(given...);
    }
};

template <bool HasLanes, class RunAt>
TANDEM_IN_PLACE inline void run_row(const Head& head, Index y, Index z, const RunAt& run_at) {
    constexpr Index margins[3] = {TANDEM_MARGINS};
    const auto is_inside = [&](int dimension, Index at) {
        return at >= head.grid_first[dimension] + margins[dimension] &&
               at < head.grid_last[dimension] - margins[dimension];
    };
    const Index inner = Minimum{}(Maximum{}(head.grid_first[0] + margins[0], head.first[0]), head.last[0]);
    const Index end = is_inside(1, y) && is_inside(2, z) ? head.grid_last[0] - margins[0] : inner;
    const Index outer = Maximum{}(Minimum{}(end, head.last[0]), inner);
    // As a loop, both edges share their code.
    for (bool is_first = true;; is_first = false) {
        for (Index x = is_first ? head.first[0] : outer; x < (is_first ? inner : head.last[0]); ++x) {
            asm volatile("");  // Vector code for so few items would only take long to compile.
            run_at(Kernel{}, x, 0);
        }
        if (!is_first) return;
        run_in_vectors<HasLanes>(Interior{}, inner, outer, run_at);
    }
}
#else
template <bool HasLanes, class RunAt>
TANDEM_IN_PLACE inline void run_row(const Head& head, Index, Index, const RunAt& run_at) {
    run_in_vectors<HasLanes>(Kernel{}, head.first[0], head.last[0], run_at);
}
#endif

template <int Dimensions, class... Held>
void run_box(Index* frame, bool is_checked, List<Item<Dimensions>, Held...>) {
    // The copies cannot alias what the kernel writes, so they stay in registers.
    Head& shared = *reinterpret_cast<Head*>(frame);
    const Head head = shared;
    Index* const given = reinterpret_cast<Index*>(&shared + 1);
    constexpr int count = (Held::words + ... + 0);
    Index words[count + 1];
    // g++ would not see through a copy of them as one block.
#pragma GCC unroll 512
    for (int word = 0; word < count; ++word) words[word] = static_cast<volatile Index*>(given)[word];
    // Loops that the grid does not have vanish, and leave their registers to the kernel.
    const auto first = [&](int dimension) { return dimension < Dimensions ? head.first[dimension] : 0; };
    const auto last = [&](int dimension) { return dimension < Dimensions ? head.last[dimension] : 1; };
    Trouble trouble;
    auto run = [&](Held&... held) TANDEM_IN_PLACE {
        auto worst = no_failure(Kernel{}, Item<Dimensions>{}, held.in_lane(0)...);
        for (Index z = first(2); z < last(2); ++z) {
            for (Index y = first(1); y < last(1); ++y) {
                const auto run_at = [&](auto kernel, Index x, int lane) TANDEM_IN_PLACE {
                    Item<Dimensions> item{{x}};
                    if constexpr (Dimensions > 1) item.indices[1] = y;
                    if constexpr (Dimensions > 2) item.indices[2] = z;
                    call(worst, kernel, item, held.in_lane(lane)...);
                };
                run_row<((Held::lanes > 1) || ...)>(head, y, z, run_at);
            }
        }
        Index* next = given;
        ((hand_in(held, next), next += Held::words), ...);
        if (worst != 0) trouble = {1, Trouble::failed, Index(worst)};
    };
    hold(List<Held...>{}, {words, 0, is_checked, &trouble}, run);
    shared.access = trouble.access;
    shared.kind = trouble.kind;
    shared.element = trouble.element;
}

}  // namespace tandem::detail

extern "C" __attribute__((visibility("protected"), flatten, noinline)) void tandem_run(tandem::Index* frame) {
    tandem::detail::run_box(frame, false, tandem::detail::Parameters{});
}

extern "C" __attribute__((visibility("protected"), flatten)) void tandem_run_checked(tandem::Index* frame) {
    TANDEM_CHECKS ? tandem::detail::run_box(frame, true, tandem::detail::Parameters{}) : tandem_run(frame);
}
