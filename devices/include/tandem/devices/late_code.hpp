#pragma once

#include <tandem/devices/device_info.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace tandem::detail {

/// The code of a kernel that is compiled while the program runs, for each architecture apart. Any thread.
class LateCode {
public:
    enum class State {
        pending,
        ready,
        /// There is no compiler for it.
        unavailable,
        refused,
    };

    /// What a GPU image calls its one function.
    static constexpr const char* entry_name = "tandem_run";

    /// The first call for an architecture starts its compiler, in the background. Throws what starting a thread does.
    virtual State state_for(const DeviceInfo& device) = 0;
    /// How many compilers have ended. The second blocks until that is more than `count`.
    virtual int ended() = 0;
    virtual void await_more_than(int count) = 0;

    /// Once it is ready on a GPU: what the driver loads. If it is unavailable or refused: why.
    virtual std::string_view outcome_for(const DeviceInfo& device) = 0;
    /// What it means that an item has failed with this number.
    virtual std::string explain(std::uint64_t failure) const = 0;

protected:
    ~LateCode() = default;
};

}  // namespace tandem::detail
