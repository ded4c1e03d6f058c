#pragma once

#include "program.hpp"

#include <cstdio>
#include <span>

namespace tandem::bench {

using Benchmark = void(const std::string& devices, const std::vector<Sample>& samples);

/// The `main` of a benchmark whose arguments are [DEVICES [NAME-PART [SCALE]]].
inline int run_command(const char* name, std::span<char* const> arguments, Benchmark& benchmark) try {
    const auto argument = [&](std::size_t position, const char* fallback) {
        return position < arguments.size() ? arguments[position] : fallback;
    };
    std::vector<Sample> samples = all_samples(std::clamp(std::stoi(argument(3, "1")), 1, 32));
    std::erase_if(samples,
                  [&](const Sample& sample) { return sample.name.find(argument(2, "")) == std::string::npos; });
    benchmark(argument(1, "cpu,gpu0"), samples);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", name, error.what());
    return 1;
}

}  // namespace tandem::bench
