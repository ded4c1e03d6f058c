#include "profiler_range.hpp"

#include <nvtx3/nvToolsExt.h>

#include <array>

namespace tandem::detail {

ProfilerRange::ProfilerRange(std::string_view name) {
    std::array<char, 128> text;
    text[name.copy(text.data(), text.size() - 1)] = '\0';
    nvtxRangePushA(text.data());
}

ProfilerRange::~ProfilerRange() {
    nvtxRangePop();
}

}  // namespace tandem::detail
