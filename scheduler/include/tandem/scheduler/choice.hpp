#pragma once

// The rule of the adaptive policy. Its options are each device alone, and the split with which all end together.

#include <tandem/scheduler/policy.hpp>

#include <optional>
#include <span>

namespace tandem::detail {

struct Choice {
    const char* reason = "";
    /// When the option that is expected to end first should end.
    double best_seconds = 0;
    /// For a trial: what it is expected to lose against that.
    std::optional<double> price_seconds = {};
    /// The part of that which is for slower computing, and so is not lost if the trial goes well.
    double refundable_seconds = 0;
};

/// Sets the weights of the option that is expected to end first.
Choice choose(const Situation& situation, std::span<double> weights);

/// Replaces that choice by a trial, if another option would win in the `hopeful` situation and its price is no more
/// than `budget_seconds`.
void consider_trial(const Situation& situation, const Situation& hopeful, double budget_seconds,
                    std::span<double> weights, Choice& choice);

bool is_adaptive(const Policy& policy);

}  // namespace tandem::detail
