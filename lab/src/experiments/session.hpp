#pragma once

#include "testbed/testbed.hpp"

namespace tandem::lab {

/// One run of an experiment.
struct Session {
    const Options& options;
    Testbed& testbed;
    /// The caller's, or else empty for the experiment's own.
    std::vector<Specimen> specimens;
    Result result;

    void announce(const std::string& step) const {
        if (options.on_progress) options.on_progress(result.experiment + ": " + step);
    }
};

void run_memory(Session& session);
void run_overhead(Session& session);
void run_haar_stages(Session& session);
void run_split(Session& session);
void run_power(Session& session);
void run_prefetch(Session& session);

/// Adds what bounds each kernel of the entry, and a note on where the recording's times come from.
void advise(Session& session, const Entry& entry);

/// For a simulation: adds how near the planner comes to an exhaustive search.
void compare_with_search(Session& session, const Entry& entry);

inline Samples scaled(Samples samples, double factor) {
    for (double& sample : samples) sample *= factor;
    return samples;
}

inline Samples in_milliseconds(const Samples& seconds) {
    return scaled(seconds, 1e3);
}

inline Axis milliseconds(bool is_logarithmic = false) {
    return {"time", "ms", is_logarithmic};
}

inline constexpr const char* no_gpu = "This machine has no GPU to compare with.";

}  // namespace tandem::lab
