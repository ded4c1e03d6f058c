#pragma once

#include <tandem/queues/range.hpp>

#include <algorithm>
#include <concepts>
#include <limits>
#include <vector>

namespace tandem::detail {

/// Gives every index from 0 a value, held as runs of equal values in one vector. Changing the same ranges over and
/// over, as iterative work does, allocates nothing; Boost.Icl's node-based maps would.
template <class Value>
class RangeMap {
public:
    static constexpr Range everything{0, std::numeric_limits<Index>::max()};

    RangeMap() : runs_{{everything.last, Value{}}} {}

    /// Calls `function(Range, const Value&)` for each run within `range`, in order.
    template <class Function>
    void visit(Range range, Function function) const {
        for (std::size_t run = find(range.first); !range.empty(); range.first = runs_[run++].last) {
            function(Range{range.first, std::min(range.last, runs_[run].last)}, runs_[run].value);
        }
    }

    /// Calls `function(Range, Value&)` for each run within `range`, in order. It must not use this map.
    template <class Function>
    void update(Range range, Function function) {
        if (range.empty()) return;
        if (range == Range{0, runs_.front().last}) {  // As it is for work on a whole buffer.
            function(range, runs_.front().value);
            if (runs_.size() > 1 && runs_[0].value == runs_[1].value) runs_.erase(runs_.begin());
            return;
        }
        const std::size_t first = split_at(range.first);
        const std::size_t last = runs_[first].last == range.last ? first + 1 : split_at(range.last);
        for (std::size_t run = first; run < last; range.first = runs_[run++].last) {
            function(Range{range.first, runs_[run].last}, runs_[run].value);
        }
        merge(first > 0 ? first - 1 : 0, std::min(last + 1, runs_.size()));
    }

    /// Whether every index has the value that it started with.
    bool is_blank() const { return runs_.size() == 1 && runs_.front().value == Value{}; }

    void assign(Range range, const Value& value) {
        if (range.empty()) return;
        if (const Run& run = runs_[find(range.first)]; range.last <= run.last && run.value == value) return;
        update(range, [&](Range, Value& old) { old = value; });
    }

private:
    struct Run {
        /// The run starts where the one before it ends.
        Index last;
        Value value;
    };

    /// The run that holds `index`.
    std::size_t find(Index index) const {
        if (index < runs_.front().last) return 0;
        const auto ends_after = [](Index wanted, const Run& run) { return wanted < run.last; };
        return std::upper_bound(runs_.begin(), runs_.end(), index, ends_after) - runs_.begin();
    }

    /// Makes a run start at `index`, and returns it.
    std::size_t split_at(Index index) {
        const std::size_t run = find(index);
        if (run == runs_.size() || index == (run > 0 ? runs_[run - 1].last : 0)) return run;
        runs_.insert(runs_.begin() + run, Run{index, runs_[run].value});
        return run + 1;
    }

    void merge(std::size_t first, std::size_t last) {
        std::size_t kept = first;
        for (std::size_t run = first + 1; run < last; ++run) {
            if (runs_[run].value == runs_[kept].value) {
                runs_[kept].last = runs_[run].last;
            } else if (++kept != run) {
                runs_[kept] = std::move(runs_[run]);
            }
        }
        runs_.erase(runs_.begin() + kept + 1, runs_.begin() + last);
    }

    std::vector<Run> runs_;
};

}  // namespace tandem::detail
