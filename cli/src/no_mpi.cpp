#include "ranks.hpp"

#include <tandem/queues/error.hpp>

namespace tandem::cli {

void search_on_all_ranks(std::span<const haar::Input> /*inputs*/, const Search& /*search*/, const Print& /*print*/) {
    if (own_rank() == 0) throw UsageError("this command was built without MPI, so it cannot run as several ranks");
}

}  // namespace tandem::cli
