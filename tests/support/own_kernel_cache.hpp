#pragma once

#include <support/scratch_folder.hpp>

#include <cstdlib>

namespace tandem::test {

/// While it lives, kernels from source are cached in a new folder, and not in the user's.
class OwnKernelCache {
public:
    OwnKernelCache() { setenv("TANDEM_CACHE", path().c_str(), 1); }

    std::filesystem::path path() const { return folder_ / "cache"; }

private:
    ScratchFolder folder_;
};

}  // namespace tandem::test
