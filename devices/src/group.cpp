#include <tandem/devices/group.hpp>
#include <tandem/queues/error.hpp>

#include <string>

namespace tandem::detail {

void throw_out_of_scratch(Index needed_bytes, Index declared_bytes) {
    throw Error("a workgroup took " + std::to_string(needed_bytes) +
                " bytes of scratch memory, but its grid declared " + std::to_string(declared_bytes));
}

}  // namespace tandem::detail
