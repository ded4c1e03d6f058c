#pragma once

#include <limits>
#include <string>
#include <vector>

namespace tandem::lab {

/// The values that an axis must have room for.
struct Extent {
    double low = std::numeric_limits<double>::infinity();
    double high = 0;

    void include(double value);
    void include(const Extent& other);
};

/// An axis with round ticks. A linear one starts at 0.
class Scale {
public:
    Scale(Extent extent, bool is_logarithmic);

    /// From 0 to 1.
    double place(double value) const;
    const std::vector<double>& ticks() const { return ticks_; }

private:
    bool is_logarithmic_;
    std::vector<double> ticks_;
};

/// "0.5", "20", "3k", "1M".
std::string tick_label(double value);

}  // namespace tandem::lab
