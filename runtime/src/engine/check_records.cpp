#include "engine/check_records.hpp"

#include "engine/buffer_state.hpp"
#include "engine/fusion.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <string_view>

namespace tandem::detail {
namespace {

class Hash {
public:
    void add(std::integral auto... words) {
        constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
        ((value_ = (std::rotl(value_, 23) ^ static_cast<std::uint64_t>(words)) * golden_ratio), ...);
    }
    std::uint64_t value() const { return value_; }

private:
    std::uint64_t value_ = 0;
};

std::uint64_t hash_arguments(const Task& task) {
    if (!task.code->has_comparable_bytes) return 0;
    return std::hash<std::string_view>{}({static_cast<const char*>(task.body.object()), task.code->kernel_bytes});
}

/// 0, 1 or 2.
int compare(Index one, Index other) {
    return static_cast<int>(one >= other) + static_cast<int>(one > other);
}

/// A view of a whole buffer is to a host task what a span is, so it is not slowed down for that.
bool has_partial_footprint(const Task& task) {
    return std::ranges::any_of(task.accesses, [](const TaskAccess& access) {
        return !access.ordered_elements.contains({0, access.shape.size()});
    });
}

}  // namespace

CheckRecord* CheckRecords::find(const Task& task) {
    if (task.fused_on.value_or(cpu_device) != cpu_device)
        return &static_cast<const FusedBodies*>(task.body.object())->fusion->check_record;
    if (!task.code->wants_first_check || (task.kind == TaskKind::host_task && !has_partial_footprint(task)))
        return nullptr;

    const Shape& grid = task.geometry.grid;
    Hash kind;
    Hash shapes;
    kind.add(reinterpret_cast<std::uintptr_t>(task.code));
    shapes.add(grid[0], grid[1], grid[2]);
    for (const TaskAccess& access : task.accesses) {
        const FootprintRule& rule = access.footprint;
        const Range elements = access.ordered_elements;
        const Index size = access.shape.size();
        const int traits = static_cast<int>(rule.kind()) << 5 | compare(size, grid.size()) << 3 |
                           int{rule.has_halo()} << 2 | int{elements.first == 0} << 1 | int{elements.last >= size};
        kind.add(rule.function_id() + traits);
        shapes.add(access.shape[0] + size, rule.halo() + elements.size());
    }

    Kind& found = kinds_[kind.value()];
    const bool tells_arguments = found.count < most_for_arguments;
    const std::uint64_t arguments = tells_arguments ? hash_arguments(task) : 0;
    // From the newest, whose check may still be under way.
    for (Variant& variant : std::span{found.variants}.first(found.count) | std::views::reverse) {
        if (variant.shapes == shapes.value() && (!tells_arguments || variant.arguments == arguments))
            return &variant.record;
    }
    if (found.count < most_variants) found.variants[found.count++] = {shapes.value(), arguments};
    return &found.variants[found.count - 1].record;
}

}  // namespace tandem::detail
