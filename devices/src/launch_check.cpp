#include <tandem/devices/launch_check.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

namespace tandem::detail {
namespace {

/// So many bytes of the pattern do not come about by chance.
constexpr Index telling_bytes = 8;

/// It differs from place to place, and avoids 0, -1 and text, which data is often made of.
std::byte poison_at(Index byte) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = (static_cast<std::uint64_t>(byte) + 1) * golden_ratio;
    return static_cast<std::byte>(0x80 + (mixed >> 32) % 0x7f);
}

/// A kernel may set elements through a pointer, which no view sees, and may set one to the pattern by chance. So it has
/// left elements unset if a telling run of the pattern is left, or if each element that it did not index is as it was.
std::optional<Index> find_unset(const LaunchCheck::Access& access, const Binding& binding, Range footprint) {
    const auto* bytes = static_cast<const std::byte*>(binding.data);
    std::optional<Index> first_untouched;
    bool are_untouched_unset = true;
    Index run = 0;
    for (Index element = footprint.first; element < footprint.last; ++element) {
        const Index place = element - binding.window.first;
        bool is_poison = true;
        for (Index byte = place * access.element_bytes; byte < (place + 1) * access.element_bytes && is_poison; ++byte)
            is_poison = bytes[byte] == poison_at(byte);
        run = is_poison ? run + 1 : 0;
        if (run * access.element_bytes >= telling_bytes) return element + 1 - run;
        if (access.touched[place] != 0) continue;
        are_untouched_unset &= is_poison;
        if (!first_untouched) first_untouched = element;
    }
    return are_untouched_unset ? first_untouched : std::nullopt;
}

}  // namespace

void ViewCheck::inspect(Index index, Range window) const {
    if (!window.contains(index)) throw_violation(index, window);
    // Relaxed: the end of the launch orders it before the verification.
    if (touched != nullptr) std::atomic_ref{touched[index - window.first]}.store(1, std::memory_order_relaxed);
}

void ViewCheck::throw_violation(Index index, Range window) const {
    throw Violation{access, Violation::Kind::outside_footprint, index, window, slices};
}

CheckedRunner::CheckedRunner(const Launch& launch, Body body, HostEntry checked, HostEntry unchecked,
                             const HostThread& thread)
    : launch_(launch), body_(body), checked_(checked), unchecked_(unchecked), thread_(thread) {}

void CheckedRunner::run(Range units, Index head, Index tail) const {
    Range middle{std::min(units.first + head, units.last), 0};
    middle.last = std::max(units.last - tail, middle.first);
    run_narrowed({units.first, middle.first});
    run_narrowed({middle.last, units.last});
    if (middle.empty()) return;
    if (launch_.check->is_complete) return run_within(launch_.slices, middle, Checking::by_call);
    unchecked_ != nullptr ? unchecked_(launch_, middle, thread_)
                          : run_within(launch_.slices, middle, Checking::in_line);
}

void CheckedRunner::run_narrowed(Range units) const {
    // The fewest slices that can be a chunk, and their units.
    Launch least = launch_;
    least.slices = {0, launch_.slices_per_unit()};
    const Index step = least.units(body_);
    for (Index first = units.first; first < units.last; first = (first / step + 1) * step) {
        const Index slice = launch_.slices.first + first / step * least.slices.size();
        const Range slices = Range{slice, slice + least.slices.size()}.intersection(launch_.slices);
        run_within(slices, {first, std::min((first / step + 1) * step, units.last)}, Checking::by_call);
    }
}

void CheckedRunner::run_within(Range slices, Range units, Checking checking) const {
    std::array<Binding, max_accesses> bindings;
    std::array<ViewCheck, max_accesses> checks;
    for (int position = 0; position < launch_.binding_count; ++position) {
        LaunchCheck::Access& access = launch_.check->accesses[position];
        Binding& binding = bindings[position] = thread_.bindings[position];
        const Range window =
            access.footprint_of ? access.footprint_of(slices).intersection(binding.window) : binding.window;
        const Index skipped = window.empty() ? 0 : window.first - binding.window.first;
        binding.data = static_cast<std::byte*>(binding.data) + skipped * access.element_bytes;
        binding.window = window;
        checks[position] = {position + 1, slices, access.must_set_all ? access.touched.data() + skipped : nullptr};
    }
    HostThread thread = thread_;
    thread.bindings = bindings.data();
    thread.checking = checking;
    thread.checks = checks.data();
    checked_(launch_, units, thread);
}

void poison_overwritten(const Launch& launch) {
    for (int position = 0; position < launch.binding_count; ++position) {
        LaunchCheck::Access& access = launch.check->accesses[position];
        if (!access.must_set_all) continue;
        const Binding& binding = launch.bindings[position];
        access.touched.assign(binding.window.size(), 0);
        auto* bytes = static_cast<std::byte*>(binding.data);
        for (Index byte = 0; byte < binding.window.size() * access.element_bytes; ++byte) bytes[byte] = poison_at(byte);
    }
}

void verify_overwritten(const Launch& launch, Range slices) {
    for (int position = 0; position < launch.binding_count; ++position) {
        const LaunchCheck::Access& access = launch.check->accesses[position];
        if (!access.must_set_all) continue;
        const Binding& binding = launch.bindings[position];
        const Range footprint =
            access.footprint_of ? access.footprint_of(slices).intersection(binding.window) : binding.window;
        if (const std::optional<Index> unset = find_unset(access, binding, footprint))
            throw Violation{position + 1, Violation::Kind::left_unset, *unset, footprint, slices};
    }
}

}  // namespace tandem::detail
