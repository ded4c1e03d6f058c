#pragma once

#include "field.hpp"

#include <tandem/tandem.hpp>

namespace heat {

class Diffusion {
public:
    Diffusion(tandem::Runtime& runtime, const std::vector<float>& field, Extent extent, Boundary boundary);

    /// Goes on by so many steps, and waits for them.
    void run(int steps);
    std::vector<float> field() const;

private:
    tandem::Queue queue_;
    Boundary boundary_;
    tandem::Buffer<float> current_;
    tandem::Buffer<float> next_;
};

}  // namespace heat
