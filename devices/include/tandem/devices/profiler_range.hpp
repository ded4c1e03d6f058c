#pragma once

#include <string_view>

namespace tandem::detail {

/// Shows the calling thread's work as a named range in the GPU vendor's profiler, if one is attached.
class ProfilerRange {
public:
    explicit ProfilerRange(std::string_view name);
    ~ProfilerRange();  // NOLINT(performance-trivially-destructible): only without a GPU back end.
    ProfilerRange(const ProfilerRange&) = delete;
    ProfilerRange& operator=(const ProfilerRange&) = delete;
};

}  // namespace tandem::detail
