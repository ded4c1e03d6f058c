#pragma once

#include <tandem/jit/source_argument.hpp>

#include <boost/container/small_vector.hpp>

namespace tandem::detail::jit {

/// A kernel's text is compiled once for each of these, and each architecture.
struct Signature {
    int dimensions;
    boost::container::small_vector<SourceParameter, 16> parameters;
    bool checks_footprints;

    friend bool operator==(const Signature&, const Signature&) = default;
};

}  // namespace tandem::detail::jit
