#include <tandem/engine/check_records.hpp>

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
    const auto* kernel = std::get_if<Kernel>(&task.payload);
    if (kernel == nullptr || !kernel->code->has_comparable_bytes) return 0;
    return std::hash<std::string_view>{}({static_cast<const char*>(kernel->body), kernel->code->kernel_bytes});
}

/// 0, 1 or 2.
int compare(Index one, Index other) {
    return static_cast<int>(one >= other) + static_cast<int>(one > other);
}

/// A view of a whole buffer is to a host task what a span is, so it is not slowed down for that.
bool has_partial_footprint(const Task& task) {
    return std::ranges::any_of(task.accesses,
                               [](const TaskAccess& access) { return access.kind != FootprintKind::whole; });
}

}  // namespace

std::uint64_t CheckRecords::new_identity() {
    static std::atomic<std::uint64_t> made{0};
    return ++made;
}

CheckRecord* CheckRecords::find(const Task& task, const Geometry& geometry) {
    if (!task.code()->wants_first_check || (task.is<HostTask>() && !has_partial_footprint(task))) return nullptr;
    Hash kind;
    Hash shapes;
    kind.add(reinterpret_cast<std::uintptr_t>(task.code()));
    kind.add(geometry.cut_dimension());
    const Shape& grid = geometry.grid;
    shapes.add(grid[0], grid[1], grid[2]);
    for (const TaskAccess& access : task.accesses) {
        const FootprintRule rule = detail_of(task, access).footprint;
        const Shape& shape = access.history->layout.shape;
        const Range elements = access.span;
        const int traits = static_cast<int>(rule.kind()) << 5 | compare(shape.size(), grid.size()) << 3 |
                           int{rule.has_halo()} << 2 | int{elements.first == 0} << 1 |
                           int{elements.last >= shape.size()};
        kind.add(rule.function_id() + traits);
        shapes.add(shape[0] + shape.size(), elements.size());
        for (int dimension = 0; dimension < 3 && rule.has_halo(); ++dimension)
            shapes.add(rule.halo(dimension).before, rule.halo(dimension).after);
    }
    const std::uint64_t arguments = hash_arguments(task);

    // Each thread remembers some answers, so that threads which run tasks of the same kind share no lock.
    struct Answer {
        std::uint64_t question;
        CheckRecord* record;
    };
    constexpr int answer_bits = 5;
    thread_local std::array<Answer, 1 << answer_bits> answers{};
    Hash question = kind;
    question.add(shapes.value(), arguments, identity_);
    Answer& answer = answers[question.value() >> (64 - answer_bits)];
    if (answer.question != question.value())
        answer = {question.value(), &look_up(kind.value(), shapes.value(), arguments)};
    return answer.record;
}

CheckRecord& CheckRecords::look_up(std::uint64_t kind, std::uint64_t shapes, std::uint64_t arguments) {
    const std::lock_guard lock{lock_};
    Kind& found = kinds_[kind];
    const bool tells_arguments = found.count < most_for_arguments;
    // From the newest, whose check may still be under way.
    for (Variant& variant : std::span{found.variants}.first(found.count) | std::views::reverse) {
        if (variant.shapes == shapes && (!tells_arguments || variant.arguments == arguments)) return variant.record;
    }
    if (found.count < most_variants) {
        found.variants[found.count].shapes = shapes;
        found.variants[found.count++].arguments = arguments;
    }
    return found.variants[found.count - 1].record;
}

}  // namespace tandem::detail
