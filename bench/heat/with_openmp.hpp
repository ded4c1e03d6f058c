#pragma once

#include <heat/field.hpp>

#include <memory>
#include <vector>

namespace tandem::bench {

/// The stencil in one parallel region, by bands of rows that stay in a core's cache, with vectorised rows.
class HeatWithOpenMp {
public:
    /// Copies the field. Each thread is the first to touch the rows that it will compute.
    HeatWithOpenMp(const std::vector<float>& field, heat::Extent extent, heat::Boundary boundary);
    ~HeatWithOpenMp();

    /// Goes on from where the last run ended.
    void run(int steps);
    std::vector<float> field() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tandem::bench
