#pragma once

#include "dispatch.hpp"

#include <tandem/runtime/runtime.hpp>

#include <span>
#include <vector>

namespace tandem::haar {

/// Finds the last stage's total for windows that have passed it.
class Weighing {
public:
    /// Dispatches the work. The rows must not be empty.
    Weighing(Runtime& runtime, Queue& queue, const SearchSettings& settings, const SearchInputs& inputs,
             DeviceSet devices, std::vector<Survivors> rows);

    /// In another order than they were given.
    std::span<const Survivors> rows() const { return rows_; }
    /// Waits. They are in the order of the rows, and left to right.
    HostAccess<const double> weights() const { return weights_.read(); }

private:
    std::vector<Survivors> rows_;
    Buffer<double> weights_;
};

}  // namespace tandem::haar
