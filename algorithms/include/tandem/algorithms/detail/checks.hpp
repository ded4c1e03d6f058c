#pragma once

// What the algorithms refuse. Each function throws UsageError, unless it says otherwise.

#include <tandem/queues/range.hpp>

namespace tandem::detail {

/// Elements of some buffer, whose address identifies it since buffers cannot be copied.
struct Place {
    const void* buffer;
    Range elements;
};

void check_subrange(Range elements, Index buffer_size);
void check_same_size(const char* algorithm, const char* name, Index size, Index input_size);
void check_apart(const char* algorithm, Place in, Place out);
/// For an output with one element for each of the input, which may be written in place.
void check_paired(const char* algorithm, Place in, Place out);
void check_count(Index count_size);
void check_even_bins(double lower, double upper, Index bins);

/// These two throw Error, since only the data shows it.
void check_room(Index selected, Index room);
[[noreturn]] void refuse_order();

}  // namespace tandem::detail
