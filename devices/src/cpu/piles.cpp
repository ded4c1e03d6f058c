#include <tandem/devices/cpu/piles.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

bool needs_pile(const Binding& binding) {
    return binding.appends || binding.reduction != nullptr;
}

}  // namespace

Piles::Claim::Claim(Piles& piles, std::span<const Binding> bindings) : bindings_(bindings) {
    if (!piles.is_open()) return;
    Desk& desk = piles.take_desk();
    desk_.reset(&desk.is_taken);
    desk.bindings.assign(bindings.begin(), bindings.end());
    desk.piles.resize(bindings.size());
    for (std::size_t binding = 0; binding < bindings.size(); ++binding) {
        if (needs_pile(bindings[binding])) desk.bindings[binding].pile = &desk.piles[binding];
    }
    bindings_ = desk.bindings;
}

void Piles::open(std::span<const Binding> bindings, int threads) {
    if (std::ranges::none_of(bindings, needs_pile)) return;
    if (std::ssize(desks_) < threads) desks_ = std::vector<Desk>(threads);
    found_.reserve(threads);
    open_desks_ = threads;
}

Piles::Desk& Piles::take_desk() {
    // A thread keeps to its number, so that threads seldom meet and the desk is in its cache.
    thread_local std::size_t number = 0;
    while (desks_[number %= open_desks_].is_taken.exchange(true, std::memory_order_acquire)) ++number;
    return desks_[number];
}

std::span<const std::span<const std::byte>> Piles::of(int binding) {
    // All of this is in the caches of other cores, so it is asked for at once.
    constexpr std::size_t line_bytes = 64;
    constexpr std::size_t most_prefetched_bytes = 4 * line_bytes;
    found_.clear();
    for (const Desk& desk : std::span{desks_}.first(open_desks_)) {
        if (binding >= std::ssize(desk.piles) || desk.piles[binding].bytes() == 0) continue;
        const std::span pile = found_.emplace_back(desk.piles[binding].data(), desk.piles[binding].bytes());
        for (std::size_t offset = 0; offset < std::min(pile.size(), most_prefetched_bytes); offset += line_bytes)
            __builtin_prefetch(&pile[offset]);
    }
    return found_;
}

void Piles::close() {
    for (Desk& desk : std::span{desks_}.first(open_desks_)) std::ranges::for_each(desk.piles, &Pile::clear);
    open_desks_ = 0;
}

}  // namespace tandem::detail
