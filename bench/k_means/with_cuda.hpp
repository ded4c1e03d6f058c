#pragma once

#include <k_means/points.hpp>

#include <memory>
#include <vector>

namespace tandem::bench {

/// k-means in plain CUDA. A block sums its points as floats in shared memory, and adds that to totals in double.
class KMeansWithCuda {
public:
    /// Uploads the points and the `centre_count` centres. Throws std::runtime_error without a GPU.
    KMeansWithCuda(const std::vector<k_means::Point>& points, const std::vector<k_means::Point>& centres);
    ~KMeansWithCuda();

    /// Goes on from where the last run ended.
    void run(int steps);
    std::vector<k_means::Point> centres() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tandem::bench
