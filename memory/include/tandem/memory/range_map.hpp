#pragma once

#include <tandem/queues/range.hpp>

#include <algorithm>
#include <limits>
#include <map>

namespace tandem::detail {

/// Gives every index from 0 a value, held as runs of equal values. A call takes the logarithm of their number, plus the
/// runs that it meets. Changing the same range over and over, as iterative work does, allocates nothing; Boost.Icl's
/// maps would.
template <class Value>
class RangeMap {
public:
    static constexpr Range everything{0, std::numeric_limits<Index>::max()};

    /// Calls `function(Range, const Value&)` for each run within `range`, in order.
    template <class Function>
    void visit(Range range, Function function) const {
        for (auto run = runs_.upper_bound(range.first); !range.empty(); range.first = run++->first) {
            if (run == runs_.end()) return function(range, Value{});
            function(Range{range.first, std::min(range.last, run->first)}, run->second);
        }
    }

    /// Calls `function(Range, Value&)` for each run within `range`, in order. It must not use this map. If memory runs
    /// out for the map's own needs, no value has changed.
    template <class Function>
    void update(Range range, Function function) {
        if (range.empty()) return;
        auto first = runs_.upper_bound(range.first);
        if (first == runs_.end() || first->first != range.last || start_of(first) != range.first) {
            end_a_run_at(range.last);
            end_a_run_at(range.first);
            first = runs_.upper_bound(range.first);
        }
        auto run = first;
        for (; !range.empty(); range.first = run++->first) function(Range{range.first, run->first}, run->second);
        merge(first != runs_.begin() ? std::prev(first) : first, run);
    }

    /// The value of a range that lies within one run which has been set. Otherwise null.
    const Value* sole(Range range) const {
        const auto run = runs_.upper_bound(range.first);
        return run != runs_.end() && range.last <= run->first ? &run->second : nullptr;
    }

    void assign(Range range, const Value& value) {
        const auto run = runs_.upper_bound(range.first);
        if (run == runs_.end() ? value == Value{} : range.last <= run->first && run->second == value) return;
        update(range, [&](Range, Value& old) { old = value; });
    }

    /// Whether every index has the value that it started with.
    bool is_blank() const { return runs_.empty(); }
    void clear() { runs_.clear(); }

    friend bool operator==(const RangeMap&, const RangeMap&) = default;

private:
    /// By the end of each run, which starts where the one before it ends. The blank rest has no entry.
    using Runs = std::map<Index, Value>;

    Index start_of(typename Runs::const_iterator run) const { return run == runs_.begin() ? 0 : std::prev(run)->first; }

    void end_a_run_at(Index index) {
        const auto run = runs_.lower_bound(index);
        if (index > 0 && (run == runs_.end() || run->first != index))
            runs_.emplace_hint(run, index, run == runs_.end() ? Value{} : run->second);
    }

    /// Each run from `run` up to `last` gives way to the next if that is equal.
    void merge(typename Runs::iterator run, typename Runs::iterator last) {
        while (run != last) {
            const auto next = std::next(run);
            if (next == runs_.end() ? run->second == Value{} : run->second == next->second) runs_.erase(run);
            run = next;
        }
    }

    Runs runs_;
};

}  // namespace tandem::detail
