#pragma once

// How sorted runs become one.

#include <tandem/queues/range.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace tandem::detail {

template <class T>
using SortedRun = std::span<const T>;

/// Merges 1 or more runs by pairs, with `merge(one, other, out)`. `target` and `spare` each have room for all. The
/// result is at `target`, unless there is only one run, which is left where it is.
template <class T, class Merge>
SortedRun<T> merge_all(std::span<const SortedRun<T>> runs, T* target, T* spare, const Merge& merge) {
    if (runs.size() == 1) return runs[0];
    const SortedRun<T> one = merge_all(runs.first(runs.size() / 2), spare, target, merge);
    const SortedRun<T> other = merge_all(runs.subspan(runs.size() / 2), spare + one.size(), target + one.size(), merge);
    merge(one, other, target);
    return {target, one.size() + other.size()};
}

/// Has no branch on the comparison, which would be mispredicted half of the time.
template <class T, class Compare>
void merge_on_host(SortedRun<T> one, SortedRun<T> other, T* out, const Compare& compare) {
    const T* left = one.data();
    const T* right = other.data();
    const T* const left_end = left + one.size();
    const T* const right_end = right + other.size();
    while (left != left_end && right != right_end) {
        const bool takes_right = static_cast<bool>(compare(*right, *left));
        *out++ = *(takes_right ? right : left);
        right += takes_right;
        left += !takes_right;
    }
    std::copy(right, right_end, std::copy(left, left_end, out));
}

/// How many of the `rank` first elements of all runs each run holds. Among equal elements, an earlier run's come first,
/// so the answers for two ranks never cross.
template <class T, class Compare>
std::vector<Index> split_at_rank(std::span<const SortedRun<T>> runs, Index rank, const Compare& compare) {
    std::vector<Range> open;  // Where each answer may still lie.
    open.reserve(runs.size());
    for (const SortedRun<T> run : runs) open.push_back({0, std::ssize(run)});
    std::vector<Index> before(runs.size());
    std::vector<std::size_t> undecided;
    const auto middle = [&](std::size_t run) { return open[run].first + open[run].size() / 2; };

    while (true) {
        undecided.clear();
        for (std::size_t run = 0; run < runs.size(); ++run) {
            if (!open[run].empty()) undecided.push_back(run);
        }
        if (undecided.empty()) break;
        // The median of the middles narrows half of the runs by half, however the values are spread over them.
        const auto median = undecided.begin() + std::ssize(undecided) / 2;
        std::nth_element(undecided.begin(), median, undecided.end(), [&](std::size_t one, std::size_t other) {
            const T& first = runs[std::min(one, other)][middle(std::min(one, other))];
            const T& second = runs[std::max(one, other)][middle(std::max(one, other))];
            return one != other && static_cast<bool>(compare(second, first)) == (one > other);
        });
        const std::size_t chosen = *median;
        const T& pivot = runs[chosen][middle(chosen)];

        Index pivot_rank = 0;
        for (std::size_t run = 0; run < runs.size(); ++run) {
            const auto precedes = [&](const T& value) {
                return run < chosen ? !compare(pivot, value) : static_cast<bool>(compare(value, pivot));
            };
            const T* data = runs[run].data();
            before[run] = run == chosen
                              ? middle(chosen)
                              : std::partition_point(data + open[run].first, data + open[run].last, precedes) - data;
            pivot_rank += before[run];
        }
        if (pivot_rank < rank) ++before[chosen];
        for (std::size_t run = 0; run < runs.size(); ++run)
            (pivot_rank < rank ? open[run].first : open[run].last) = before[run];
    }
    std::ranges::transform(open, before.begin(), &Range::first);
    return before;
}

}  // namespace tandem::detail
