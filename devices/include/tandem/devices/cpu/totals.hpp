#pragma once

// The reductions of a host thread.

#include <tandem/devices/binding.hpp>
#include <tandem/devices/reduction.hpp>

#include <cstring>
#include <type_traits>
#include <utility>

namespace tandem::detail {

/// Items run in blocks of this many, if they reduce.
inline constexpr Index block_items = 64;

/// The bins that the calling thread adds to: its own, which it clears at first, or those of the chunk. Null if there is
/// just one. Throws std::bad_alloc.
void* bins_of_thread(const Binding& binding);
/// Adds the total of a piece to what the thread has for the first bin. A lone bin's totals are kept apart in the pile,
/// each behind the number of its first unit, so that they can be combined in order.
void keep_total(const Binding& binding, Index first_unit, const void* total);

/// What a thread has reduced during one piece. Each item of a block has a total of its own, so that the loop vectorises
/// though floating-point sums may not be reordered.
template <class Parameter>
class Totals {
public:
    using T = typename Parameter::Value;
    using Operation = typename Parameter::Operator;

    Totals(const Binding& binding, int access) : Totals(binding, access, std::make_index_sequence<block_items>{}) {}

    Parameter in_lane(Index lane) {
        return {rule_.operation, &lanes_[lane], {bins_ != nullptr ? bins_ : lanes_, numbers_, access_, are_shared_}};
    }

    void hand_in(Index first_unit) {
        for (Index half = block_items / 2; half > 0; half /= 2) {
            for (Index lane = 0; lane < half; ++lane) lanes_[lane] = rule_.operation(lanes_[lane], lanes_[lane + half]);
        }
        const T total = lanes_[0];
        are_shared_ ? combine_atomically(*bins_, total, rule_.operation, nullptr)
                    : keep_total(binding_, first_unit, &total);
    }

private:
    template <std::size_t... Lane>
    Totals(const Binding& binding, int access, std::index_sequence<Lane...> /*lanes*/)
        : rule_(binding.reduction->rule<T, Operation>()),
          binding_(binding),
          bins_(static_cast<T*>(bins_of_thread(binding))),
          numbers_(binding.window),
          access_(access),
          are_shared_(binding.is_shared),
          lanes_{(static_cast<void>(Lane), rule_.identity)...} {}

    ReductionRule<T, Operation> rule_;
    const Binding& binding_;
    T* bins_;
    Range numbers_;
    int access_;
    bool are_shared_;
    T lanes_[block_items];
};

/// What a host loop holds for a parameter.
template <class Parameter>
using Held = std::conditional_t<is_reducer<Parameter>, Totals<Parameter>, Parameter>;

template <class Parameter>
Parameter& in_lane(Parameter& parameter, Index /*lane*/) {
    return parameter;
}
template <class Parameter>
Parameter in_lane(Totals<Parameter>& totals, Index lane) {
    return totals.in_lane(lane);
}

template <class Parameter>
void hand_in(Parameter& /*parameter*/, Index /*first_unit*/) {}
template <class Parameter>
void hand_in(Totals<Parameter>& totals, Index first_unit) {
    totals.hand_in(first_unit);
}

}  // namespace tandem::detail
