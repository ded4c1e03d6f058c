#include <tandem/queues/error.hpp>
#include <tandem/queues/grid.hpp>

#include <algorithm>
#include <string>

namespace tandem {
namespace {

// Leaves room to round an index up to a workgroup, or to add a halo, without overflow.
constexpr Index max_size = Index{1} << 62;
constexpr Index max_origin = Index{1} << 60;
constexpr Index max_grain = Index{1} << 40;

std::string spelled(const Index* extents, int dimensions) {
    std::string text = std::to_string(extents[0]);
    for (int dimension = 1; dimension < dimensions; ++dimension) text += " x " + std::to_string(extents[dimension]);
    return text;
}

}  // namespace

void Shape::validate(const char* subject, Index element_bytes) const {
    Index total = element_bytes;
    for (const Index extent : extents) {
        if (extent < 0) throw UsageError(subject + (" size " + spelled(extents, dimensions)) + " is negative");
        // An empty dimension must not hide an overflow among the others, which slice_size() multiplies.
        if (__builtin_mul_overflow(total, std::max<Index>(extent, 1), &total) || total > max_size) {
            throw UsageError(subject + (" size " + spelled(extents, dimensions)) + " overflows: the limit is 2^62");
        }
    }
}

void Geometry::validate() const {
    grid.validate("grid");
    if (slicing.dimension >= grid.dimensions)
        throw UsageError("this grid can be cut only along a dimension from 0 to " +
                         std::to_string(grid.dimensions - 1));
    if (slicing.grain < 1 || slicing.grain > max_grain)
        throw UsageError("grain " + std::to_string(slicing.grain) + " is not between 1 and 2^40");
    for (const Index first : slicing.origin) {
        if (first < -max_origin || first > max_origin)
            throw UsageError("a grid cannot start from " + std::to_string(first) + ": the limit is 2^60");
    }
    if (scratch_bytes < 0 || scratch_bytes > max_scratch_bytes) {
        throw UsageError("scratch size " + std::to_string(scratch_bytes) + " is not between 0 and 2^30 bytes");
    }
    const auto [smallest, largest] = std::minmax({workgroup[0], workgroup[1], workgroup[2]});
    if (smallest == 0 && largest == 0) return;
    const auto refuse = [&](const std::string& reason) {
        throw UsageError("workgroup " + spelled(workgroup, grid.dimensions) + reason);
    };
    if (smallest < 1) refuse(" has an extent below 1");
    if (largest > max_workgroup_size || workgroup_size() > max_workgroup_size) {
        refuse(" is too large: the limit is " + std::to_string(max_workgroup_size) + " items");
    }
    if (workgroup[2] > max_workgroup_depth) refuse(" is too deep: the limit is " + std::to_string(max_workgroup_depth));
}

}  // namespace tandem
