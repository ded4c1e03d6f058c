#pragma once

// The reductions of a host thread.

#include <tandem/devices/binding.hpp>
#include <tandem/devices/reducer.hpp>

#include <cstring>
#include <type_traits>
#include <utility>

namespace tandem::detail {

/// At -O2, g++ vectorises only loops of a known length, so items run in blocks of this many.
inline constexpr Index block_items = 64;

/// What a thread has reduced during one piece. Each item of a block has a total of its own, so that the loop vectorises
/// though floating-point sums may not be reordered.
template <class Parameter>
class Totals {
public:
    using T = typename Parameter::Value;

    explicit Totals(const Binding& binding) : Totals(binding, std::make_index_sequence<block_items>{}) {}

    Parameter in_lane(Index lane) { return {rule_.operation, &lanes_[lane]}; }

    /// Adds the piece's total to the pile, behind the number of its first unit. Without a pile it goes to the
    /// chunk's total, which the piece with the first unit must start.
    void hand_in(Index first_unit) {
        for (Index half = block_items / 2; half > 0; half /= 2) {
            for (Index lane = 0; lane < half; ++lane) lanes_[lane] = rule_.operation(lanes_[lane], lanes_[lane + half]);
        }
        void* target = destination_;
        if (pile_ != nullptr) {
            std::memcpy(pile_->extend(sizeof first_unit), &first_unit, sizeof first_unit);
            target = pile_->extend(sizeof(T));
        } else if (first_unit != 0) {
            lanes_[0] = rule_.operation(*static_cast<const T*>(target), lanes_[0]);
        }
        std::memcpy(target, &lanes_[0], sizeof(T));
    }

private:
    template <std::size_t... Lane>
    Totals(const Binding& binding, std::index_sequence<Lane...> /*lanes*/)
        : rule_(*static_cast<const typename Parameter::Rule*>(binding.rule)),
          destination_(binding.data),
          pile_(binding.pile),
          lanes_{(static_cast<void>(Lane), rule_.identity)...} {}

    typename Parameter::Rule rule_;
    void* destination_;
    Pile* pile_;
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
