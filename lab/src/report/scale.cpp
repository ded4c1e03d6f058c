#include "report/scale.hpp"

#include "text.hpp"

#include <algorithm>
#include <cmath>

namespace tandem::lab {
namespace {

constexpr int most_steps = 6;
constexpr double smallest = 1e-100;

}  // namespace

void Extent::include(double value) {
    if (!(value >= smallest && std::isfinite(value))) return;
    low = std::min(low, value);
    high = std::max(high, value);
}

void Extent::include(const Extent& other) {
    include(other.low);
    include(other.high);
}

Scale::Scale(Extent extent, bool is_logarithmic) : is_logarithmic_(is_logarithmic) {
    if (extent.high == 0) extent = {1, 1};
    if (is_logarithmic) {
        const auto first = static_cast<int>(std::floor(std::log10(extent.low)));
        const int last = std::max(static_cast<int>(std::ceil(std::log10(extent.high))), first + 1);
        const int stride = (last - first + most_steps - 1) / most_steps;
        for (int power = first; power < last + stride; power += stride) ticks_.push_back(std::pow(10.0, power));
        return;
    }
    const double decade = std::pow(10.0, std::floor(std::log10(extent.high / most_steps)));
    double step = 10 * decade;
    for (const double multiple : {5.0, 2.0, 1.0}) {
        if (multiple * decade * most_steps >= extent.high) step = multiple * decade;
    }
    for (int count = 0; ticks_.empty() || ticks_.back() < extent.high * (1 - 1e-9); ++count)
        ticks_.push_back(count * step);
}

double Scale::place(double value) const {
    value = std::clamp(value, ticks_.front(), ticks_.back());
    return is_logarithmic_ ? std::log(value / ticks_.front()) / std::log(ticks_.back() / ticks_.front())
                           : value / ticks_.back();
}

std::string tick_label(double value) {
    if (value >= 1e12 || value < 1e4) return rounded(value);
    return value >= 1e9   ? rounded(value / 1e9) + "G"
           : value >= 1e6 ? rounded(value / 1e6) + "M"
                          : rounded(value / 1e3) + "k";
}

}  // namespace tandem::lab
