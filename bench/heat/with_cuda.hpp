#pragma once

#include <heat/field.hpp>

#include <memory>
#include <vector>

namespace tandem::bench {

/// The stencil in plain CUDA: a launch for each step, and a thread for each cell.
class HeatWithCuda {
public:
    /// Uploads the field. Throws std::runtime_error without a GPU.
    HeatWithCuda(const std::vector<float>& field, heat::Extent extent, heat::Boundary boundary);
    ~HeatWithCuda();

    /// Goes on from where the last run ended.
    void run(int steps);
    std::vector<float> field() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tandem::bench
