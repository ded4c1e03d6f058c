#pragma once

#include "ranks.hpp"

#include <deque>
#include <map>

namespace tandem::cli {

/// Hands inputs to ranks, and puts what they print back in order. It sends no messages itself.
class Dealer {
public:
    /// Each rank is dealt its first input at once, so that one which starts early cannot take all.
    Dealer(std::span<const haar::Input> inputs, int ranks, Print print);

    /// Nothing if there is no more for this rank.
    std::optional<std::size_t> deal(int rank);
    void take(int rank, Printout printout);
    /// The rank has printed all that it will.
    void dismiss(int rank);
    /// No more is dealt or printed.
    void stop() { has_stopped_ = true; }

private:
    struct Hand {
        /// Set aside for it, and dealt but not known to be complete. Both rise.
        std::deque<std::size_t> reserved;
        std::deque<std::size_t> open;
    };

    struct Pending {
        std::vector<Printout> printouts;
        bool is_complete = false;
    };

    void reserve_for(int rank);
    void complete_before(Hand& hand, std::size_t input);

    std::span<const haar::Input> inputs_;
    Print print_;
    std::vector<Hand> hands_;
    std::size_t next_ = 0;
    std::map<std::size_t, Pending> pending_;
    bool has_stopped_ = false;
};

}  // namespace tandem::cli
