#include <tandem/algorithms/detail/checks.hpp>
#include <tandem/queues/error.hpp>

#include <cmath>
#include <string>

namespace tandem::detail {

void check_subrange(Range elements, Index buffer_size) {
    if (0 <= elements.first && elements.first <= elements.last && elements.last <= buffer_size) return;
    throw UsageError("elements " + std::to_string(elements.first) + " to " + std::to_string(elements.last) +
                     " are no range within a buffer of " + std::to_string(buffer_size));
}

void check_same_size(const char* algorithm, const char* name, Index size, Index input_size) {
    if (size == input_size) return;
    throw UsageError(std::string{algorithm} + " was given an input of " + std::to_string(input_size) +
                     " elements, but " + name + " of " + std::to_string(size));
}

void check_apart(const char* algorithm, Place in, Place out) {
    if (in.buffer != out.buffer || !in.elements.overlaps(out.elements)) return;
    throw UsageError(std::string{"the output of "} + algorithm + " must not overlap its input");
}

void check_paired(const char* algorithm, Place in, Place out) {
    check_same_size(algorithm, "an output", out.elements.size(), in.elements.size());
    if (in.buffer != out.buffer || in.elements == out.elements || !in.elements.overlaps(out.elements)) return;
    throw UsageError(std::string{"the output of "} + algorithm + " must be its input itself, or not overlap it");
}

void check_count(Index count_size) {
    if (count_size == 1) return;
    throw UsageError("copy_if needs a buffer of one element for its count, not of " + std::to_string(count_size));
}

void check_room(Index selected, Index room) {
    if (selected <= room) return;
    throw Error("copy_if selected " + std::to_string(selected) + " elements, but its output has room for " +
                std::to_string(room));
}

void check_even_bins(double lower, double upper, Index bins) {
    if (lower < upper && std::isfinite((upper - lower) * static_cast<double>(bins))) return;
    throw UsageError(
        "the bins of a histogram need finite bounds, the lower below the upper, and not so far apart that their "
        "distance overflows");
}

void refuse_order() {
    throw Error("the comparison of a sort is no strict weak order over its elements, which a NaN can cause");
}

}  // namespace tandem::detail
