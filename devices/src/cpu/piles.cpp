#include <tandem/devices/cpu/piles.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

bool needs_pile(const Binding& binding) {
    return binding.appends || binding.rule != nullptr;
}

}  // namespace

Piles::Claim::Claim(Piles& piles, std::span<const Binding> bindings) : bindings_(bindings.data()) {
    if (!piles.is_open()) return;
    Desk& desk = piles.take_desk();
    desk_.reset(&desk.is_taken);
    desk.bindings.assign(bindings.begin(), bindings.end());
    desk.piles.resize(bindings.size());
    for (std::size_t binding = 0; binding < bindings.size(); ++binding) {
        if (needs_pile(bindings[binding])) desk.bindings[binding].pile = &desk.piles[binding];
    }
    bindings_ = desk.bindings.data();
}

void Piles::open(std::span<const Binding> bindings, int threads) {
    if (std::ranges::none_of(bindings, needs_pile)) return;
    if (std::ssize(desks_) < threads) desks_ = std::vector<Desk>(threads);
    open_desks_ = threads;
}

Piles::Desk& Piles::take_desk() {
    // A thread keeps to its number, so that threads seldom meet and the desk is in its cache.
    thread_local std::size_t number = 0;
    while (desks_[number %= open_desks_].is_taken.exchange(true, std::memory_order_acquire)) ++number;
    return desks_[number];
}

void Piles::close() {
    for (Desk& desk : std::span{desks_}.first(open_desks_)) std::ranges::for_each(desk.piles, &Pile::clear);
    open_desks_ = 0;
}

}  // namespace tandem::detail
