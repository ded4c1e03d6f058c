#pragma once

#include <cmath>

namespace tandem::haar {

/// Ties go to the even integer, as with OpenCV's `cvRound`.
template <class Real>
int round_to_int(Real value) {
    return static_cast<int>(std::lrint(value));
}

/// In 32 bits, which a GPU divides several times as fast as an Index.
constexpr int divide_up(int dividend, int divisor) {
    return (dividend + divisor - 1) / divisor;
}

}  // namespace tandem::haar
