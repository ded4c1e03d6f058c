#include "ranks.hpp"

#include <cstdlib>

namespace tandem::cli {

std::optional<int> own_rank() {
    for (const auto& [rank_name, ranks_name] :
         {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, {"PMI_RANK", "PMI_SIZE"}}) {
        const char* rank = std::getenv(rank_name);
        const char* ranks = std::getenv(ranks_name);
        if (rank != nullptr && ranks != nullptr && std::strtol(ranks, nullptr, 10) > 1)
            return static_cast<int>(std::strtol(rank, nullptr, 10));
    }
    return std::nullopt;
}

}  // namespace tandem::cli
