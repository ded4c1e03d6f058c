#include "dealer.hpp"

#include <algorithm>
#include <utility>

namespace tandem::cli {

Dealer::Dealer(std::span<const haar::Input> inputs, int ranks, Print print)
    : inputs_(inputs), print_(std::move(print)), hands_(ranks) {
    // Only rank 0 has a standard input. It is in the list from the start, since that rank might leave early.
    for (std::size_t input = 0; input < inputs.size(); ++input) {
        if (inputs[input].is_standard_input()) hands_.front().reserved.push_back(input);
    }
    for (const std::size_t input : hands_.front().reserved) pending_[input];
    for (int rank = 0; rank < ranks; ++rank) reserve_for(rank);
}

void Dealer::reserve_for(int rank) {
    while (next_ < inputs_.size() && inputs_[next_].is_standard_input()) ++next_;
    std::deque<std::size_t>& reserved = hands_[rank].reserved;
    if (next_ == inputs_.size() || (!reserved.empty() && reserved.front() < next_)) return;
    pending_[next_];
    reserved.push_front(next_++);
}

std::optional<std::size_t> Dealer::deal(int rank) {
    reserve_for(rank);
    Hand& hand = hands_[rank];
    if (has_stopped_ || hand.reserved.empty()) return std::nullopt;
    hand.open.push_back(hand.reserved.front());
    hand.reserved.pop_front();
    return hand.open.back();
}

// A file may give no result or many, so it is known to be complete only by what its rank prints next.
void Dealer::take(int rank, Printout printout) {
    const std::size_t first_open = printout.is_frame ? printout.input : printout.input + 1;
    pending_[printout.input].printouts.push_back(std::move(printout));
    complete_before(hands_[rank], first_open);
}

void Dealer::dismiss(int rank) {
    complete_before(hands_[rank], inputs_.size());
}

void Dealer::complete_before(Hand& hand, std::size_t input) {
    for (; !hand.open.empty() && hand.open.front() < input; hand.open.pop_front())
        pending_[hand.open.front()].is_complete = true;
    while (!has_stopped_ && !pending_.empty() && pending_.begin()->first <= next_) {
        Pending& first = pending_.begin()->second;
        for (const Printout& printout : std::exchange(first.printouts, {})) print_(printout);
        if (!first.is_complete) return;
        pending_.erase(pending_.begin());
    }
}

}  // namespace tandem::cli
