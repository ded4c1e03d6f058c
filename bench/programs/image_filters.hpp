#pragma once

#include <tandem/tandem.hpp>

#include <cmath>

/// Each takes a pixel or its window. None has a jump, at which rounding would let devices differ by much.
namespace programs::filters {

struct Row {
    float left;
    float centre;
    float right;
};

struct Window {
    Row above;
    Row middle;
    Row below;
};

TANDEM_INLINE float lesser(float first, float second) {
    return first < second ? first : second;
}

TANDEM_INLINE float greater(float first, float second) {
    return first > second ? first : second;
}

struct SubtractBlack {
    TANDEM_KERNEL float operator()(float pixel) const { return greater(pixel - 0.05f, 0); }
};

struct Median {
    TANDEM_KERNEL float operator()(const Window& window) const {
        const Row& row = window.middle;
        return greater(lesser(row.left, row.right), lesser(greater(row.left, row.right), row.centre));
    }
};

struct Linearise {
    TANDEM_KERNEL float operator()(float pixel) const { return pixel * pixel * (0.75f + 0.25f * pixel); }
};

struct BlurAcross {
    TANDEM_KERNEL float operator()(const Window& window) const {
        return (window.middle.left + 2 * window.middle.centre + window.middle.right) / 4;
    }
};

struct BlurDown {
    TANDEM_KERNEL float operator()(const Window& window) const {
        return (window.above.centre + 2 * window.middle.centre + window.below.centre) / 4;
    }
};

struct Sharpen {
    TANDEM_KERNEL float operator()(const Window& window) const {
        const float around = window.above.centre + window.middle.left + window.middle.right + window.below.centre;
        return 2 * window.middle.centre - around / 4;
    }
};

struct FindEdges {
    TANDEM_KERNEL float operator()(const Window& window) const {
        return std::abs(window.below.right - window.above.left) + std::abs(window.below.left - window.above.right);
    }
};

struct Dilate {
    TANDEM_KERNEL float operator()(const Window& window) const {
        return greater(window.middle.centre, greater(window.above.centre, window.below.centre));
    }
};

struct Erode {
    TANDEM_KERNEL float operator()(const Window& window) const {
        return lesser(window.middle.centre, lesser(window.middle.left, window.middle.right));
    }
};

struct MapTones {
    TANDEM_KERNEL float operator()(float pixel) const { return pixel / (pixel + 0.25f); }
};

struct RaiseContrast {
    TANDEM_KERNEL float operator()(float pixel) const { return pixel * pixel * (3 - 2 * pixel); }
};

struct Invert {
    TANDEM_KERNEL float operator()(float pixel) const { return 1 - pixel; }
};

}  // namespace programs::filters
