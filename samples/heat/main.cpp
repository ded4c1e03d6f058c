// Lets heat spread through a block, with fixed faces and then with periodic ones.
//
// Usage: sample_heat [SIZE]

#include "../size_argument.hpp"
#include "diffusion.hpp"

#include <cstdio>
#include <exception>
#include <vector>

int main(int count, char** arguments) try {
    using namespace heat;
    const int side = size_argument(count, arguments, 128, 3, 2048);
    const Extent extent{side, side, 32};
    constexpr int steps = 25;
    const std::vector<float> start = first_field(extent);
    tandem::Runtime runtime;
    for (const Boundary boundary : {Boundary::fixed, Boundary::periodic}) {
        Diffusion diffusion{runtime, start, extent, boundary};
        diffusion.run(steps);
        if (!agree(diffusion.field(), diffuse_plainly(start, extent, boundary, steps)))
            throw tandem::Error("the fields differ");
    }
    std::printf("both fields agree with plain loops after %d steps\n", steps);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
