#pragma once

#include "grouping.hpp"
#include "plan/plan.hpp"

#include <tandem/haar/detector.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace tandem::haar {

/// Turns the windows of one image that passed every stage into its detections.
class Boxes {
public:
    /// The plan and the options must outlive it.
    Boxes(const Plan& plan, Size image, const DetectOptions& options) : plan_(plan), image_(image), options_(options) {}

    /// Comes before `add`. Throws Error if these windows take the image past the limit of raw boxes.
    void count(std::span<const Survivors> found);

    /// `weights` is empty, or has one for each window.
    void add(std::span<const Survivors> found, std::span<const double> weights);

    /// The detections and weights: grouped unless `min_neighbors` is 0, cut to the image, and sorted. Call it once.
    DetectResult finish();

private:
    const Plan& plan_;
    Size image_;
    const DetectOptions& options_;
    std::int64_t raw_count_ = 0;
    /// The boxes go to one of these two.
    Grouping grouping_;
    std::vector<WeightedBox> ungrouped_;
};

}  // namespace tandem::haar
