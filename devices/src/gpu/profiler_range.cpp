#include <tandem/devices/profiler_range.hpp>

#if TANDEM_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

#include <array>

namespace tandem::detail {

#if TANDEM_HAS_NVTX

ProfilerRange::ProfilerRange(std::string_view name) {
    std::array<char, 128> text;
    text[name.copy(text.data(), text.size() - 1)] = '\0';
    nvtxRangePushA(text.data());
}

ProfilerRange::~ProfilerRange() {
    nvtxRangePop();
}

#else

ProfilerRange::ProfilerRange(std::string_view /*name*/) {}
ProfilerRange::~ProfilerRange() = default;

#endif

}  // namespace tandem::detail
