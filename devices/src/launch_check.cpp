#include <tandem/devices/launch_check.hpp>

#include <algorithm>
#include <optional>
#include <vector>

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
std::optional<Index> find_unset(const LaunchCheck::Access& access, const Binding& binding, const Region& footprint) {
    const auto* bytes = static_cast<const std::byte*>(binding.data);
    std::optional<Index> telling;
    std::optional<Index> first_untouched;
    bool are_untouched_unset = true;
    access.layout.visit_runs(footprint, [&](Range row) {
        for (Index element = row.first, run = 0; element < row.last && !telling; ++element) {
            const Index place = element - binding.window.first;
            bool is_poison = true;
            for (Index byte = 0; byte < access.element_bytes && is_poison; ++byte)
                is_poison =
                    bytes[place * access.element_bytes + byte] == poison_at(place * access.element_bytes + byte);
            run = is_poison ? run + 1 : 0;
            if (run * access.element_bytes >= telling_bytes) telling = element + 1 - run;
            if (access.touched[place] != 0) continue;
            are_untouched_unset &= is_poison;
            if (!first_untouched) first_untouched = element;
        }
    });
    return telling || !are_untouched_unset ? telling : first_untouched;
}

/// The check of a view that has the footprint of `chunk`.
ViewCheck narrowed(const LaunchCheck::Access& access, int position, const Chunk& chunk) {
    ViewCheck check{.access = position + 1, .slices = chunk.slices, .layout = access.layout};
    check.set_footprint(access.footprint_of ? access.footprint_of(chunk) : access.footprint);
    return check;
}

}  // namespace

CheckedRunner::CheckedRunner(const Launch& launch, Body body, HostEntry checked, HostEntry unchecked,
                             const HostThread& thread)
    : launch_(launch), body_(body), checked_(checked), unchecked_(unchecked), thread_(thread) {}

void CheckedRunner::run(Range units, Index head, Index tail) const {
    if (launch_.code->is_serial) return run_within(launch_.slices, units, Checking::by_call);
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
    least.slices = {0, launch_.geometry.slicing.grain};
    const Index step = least.units(body_);
    for (Index first = units.first; first < units.last; first = (first / step + 1) * step) {
        const Index slice = launch_.slices.first + first / step * least.slices.size();
        const Range slices = Range{slice, slice + least.slices.size()}.intersection(launch_.slices);
        run_within(slices, {first, std::min((first / step + 1) * step, units.last)}, Checking::by_call);
    }
}

void CheckedRunner::run_within(Range slices, Range units, Checking checking) const {
    std::vector<Binding> bindings{thread_.bindings.begin(), thread_.bindings.end()};
    std::vector<ViewCheck> checks;
    checks.reserve(bindings.size());
    for (int position = 0; position < launch_.binding_count; ++position) {
        LaunchCheck::Access& access = launch_.check->accesses[position];
        ViewCheck& check = checks.emplace_back(narrowed(access, position, launch_.geometry.chunk(slices)));
        Binding& binding = bindings[position];
        const Range window =
            access.footprint_of ? access.layout.span(check.footprint).intersection(binding.window) : binding.window;
        const Index skipped = window.empty() ? 0 : window.first - binding.window.first;
        binding.data = static_cast<std::byte*>(binding.data) + skipped * access.element_bytes;
        binding.window = window;
        binding.has_holes = !check.footprint.is_run();
        if (check.footprint.is_run()) check.footprint = window;
        if (access.must_set_all) check.touched = access.touched.data() + skipped;
    }
    HostThread thread = thread_;
    thread.bindings = bindings;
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
        access.layout.visit_runs(access.footprint, [&](Range row) {
            const Range place = row.shifted(-binding.window.first).scaled(access.element_bytes);
            for (Index byte = place.first; byte < place.last; ++byte) bytes[byte] = poison_at(byte);
        });
    }
}

void verify_overwritten(const Launch& launch, Range slices) {
    for (int position = 0; position < launch.binding_count; ++position) {
        const LaunchCheck::Access& access = launch.check->accesses[position];
        if (!access.must_set_all) continue;
        const ViewCheck check = narrowed(access, position, launch.geometry.chunk(slices));
        const Region& footprint =
            access.layout.contains(access.footprint, check.footprint) ? check.footprint : access.footprint;
        const std::optional<Index> unset = find_unset(access, launch.bindings[position], footprint);
        if (!unset) continue;
        const Box element = footprint.is_run() ? Box{Range{*unset, *unset + 1}} : access.layout.place_of(*unset);
        raise({check.access, Violation::Kind::left_unset, element, footprint, access.layout.shape.dimensions,
               check.slices});
    }
}

}  // namespace tandem::detail
