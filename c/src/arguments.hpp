#pragma once

#include <tandem/tandem.h>
#include <tandem/jit/source_argument.hpp>

#include <vector>

namespace tandem::c {

/// Those of one task.
struct Arguments {
    /// Throws UsageError.
    Arguments(int count, const tandem_argument* given);

    void add_dependencies(detail::Submission& submission) const;

    std::vector<detail::SourceArgument> parameters;
    std::vector<const Event*> dependencies;
};

}  // namespace tandem::c
