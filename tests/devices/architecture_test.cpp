#include <support/errors.hpp>
#include <tandem/devices/gpu/gpu_device.hpp>
#include <tandem/devices/node_share.hpp>
#include <tandem/queues/error.hpp>

namespace tandem::detail {
namespace {

TEST(Architectures, OfAmdMustMatchExactly) {
    EXPECT_NO_THROW(require_code_for("gfx90c", "gfx90a:xnack-,gfx90c,gfx1030"));
    EXPECT_NO_THROW(require_code_for("gfx90a:sramecc+:xnack-", "gfx90a:xnack-"));
    EXPECT_NO_THROW(require_code_for("gfx90a:sramecc+:xnack-", "gfx90a"));
    EXPECT_THROW(require_code_for("gfx90a:sramecc+:xnack-", "gfx90a:xnack+"), Error);
    EXPECT_THROW_SAYING(require_code_for("gfx1031", "gfx90a,gfx1030"), Error,
                        "no code for gfx1031, only for gfx90a,gfx1030; build it with -DTANDEM_GPU_ARCHS=gfx1031");
}

TEST(Architectures, OfNvidiaServeLaterCardsThroughPtx) {
    for (const char* built : {"75", "90", "100,80", "90a", "90-real", "80-virtual", "all-major"})
        EXPECT_NO_THROW(require_code_for("sm_90", built)) << built;
    for (const char* built : {"100", "80-real", "100f", "89a"})
        EXPECT_THROW_SAYING(require_code_for("sm_90", built), Error, "-DTANDEM_GPU_ARCHS=90");
}

TEST(NodeShares, GiveEachRankAGpuAndEachGpuARank) {
    for (int gpus = 1; gpus <= 8; ++gpus) {
        for (int ranks = 1; ranks <= 8; ++ranks) {
            std::vector<int> of_rank(ranks);
            std::vector<int> of_gpu(gpus);
            for (int pair = 0; pair < gpus * ranks; ++pair) {
                const int has = NodeShare{pair / gpus, ranks}.has_gpu(pair % gpus, gpus) ? 1 : 0;
                of_rank[pair / gpus] += has;
                of_gpu[pair % gpus] += has;
            }
            using namespace ::testing;
            EXPECT_THAT(of_rank, Each(AllOf(Ge(std::max(gpus / ranks, 1)), Le(divide_up(gpus, ranks)))));
            EXPECT_THAT(of_gpu, Each(AllOf(Ge(std::max(ranks / gpus, 1)), Le(divide_up(ranks, gpus)))));
        }
    }
}

}  // namespace
}  // namespace tandem::detail
