#include <tandem/devices/group.hpp>
#include <tandem/queues/error.hpp>

#include <string>

namespace tandem::detail {

void throw_out_of_scratch(Index needed_bytes, Index declared_bytes) {
    throw Error("a workgroup took " + std::to_string(needed_bytes) +
                " bytes of scratch memory, but its grid declared " + std::to_string(declared_bytes));
}

void throw_partial_warp(int group_size, int warp_width) {
    throw Error("for_each_full_warp needs a workgroup of whole warps, but it has " + std::to_string(group_size) +
                " items and a warp has " + std::to_string(warp_width));
}

}  // namespace tandem::detail
