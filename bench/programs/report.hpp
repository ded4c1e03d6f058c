#pragma once

#include "measure.hpp"

namespace programs {

/// A table on standard output. Each line is flushed, so that a benchmark that is cut short loses nothing.
class Report {
public:
    /// Prints the head.
    explicit Report(const std::vector<std::string>& lists);

    /// `timings` are in the order of the lists.
    void add(const std::string& program, const std::vector<Timing>& timings);
    void print_summary() const;

private:
    std::vector<double> ratios_to_best_;
};

/// One line, for what `measure_against_fixed` gives.
void print_against_fixed(const std::string& program, const std::vector<Timing>& timings);

}  // namespace programs
