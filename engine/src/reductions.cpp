#include <tandem/engine/reductions.hpp>
#include <tandem/queues/thread_spare.hpp>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

namespace tandem::detail {
namespace {

/// An atomic addition takes about as long as merging so many bins.
constexpr Index merged_bins_per_atomic = 6;
/// So few bins would have the threads fight over their cache lines.
constexpr Index most_crowded_bytes = Index{16} << 10;

/// Calls `function(position, const Reduction&, count of its totals)` for each reduction of the task.
template <class Function>
void visit_reductions(const Work& work, Function function) {
    for (int position = 0; position < std::ssize(work.parameters()); ++position) {
        const Argument& argument = work.arguments[position];
        if (argument.mode == AccessMode::reduce) function(position, *argument.reduction, argument.span.size());
    }
}

/// Whether the threads do better with atomics than with bins of their own, which one thread merges.
bool suits_sharing(const Run& run, const Reduction& reduction, Index bins) {
    const Index threads = run.threads;
    return bins * reduction.element_bytes > most_crowded_bytes && !run.launch.reproducible &&
           bins / merged_bins_per_atomic > run.launch.chunk().size() / (threads * threads);
}

/// Those of a lone bin go in the order of the pieces, which a reproducible reduction depends on.
void merge_piles(Run& run, int position, const Reduction& reduction, Index bins) {
    void* const totals = run.bindings[position].data;
    ThreadSpare<std::vector<std::pair<Index, const std::byte*>>> spare;
    auto& pieces = *spare;
    pieces.clear();
    for (const std::span<const std::byte> pile : run.job.piles().of(position)) {
        if (bins > 1) reduction.combine(totals, pile.data(), bins);
        for (std::size_t offset = 0; offset < pile.size() && bins <= 1;
             offset += sizeof(Index) + reduction.element_bytes) {
            Index first_unit = 0;
            std::memcpy(&first_unit, pile.data() + offset, sizeof first_unit);
            pieces.emplace_back(first_unit, pile.data() + offset + sizeof first_unit);
        }
    }
    std::ranges::sort(pieces);
    for (const auto& [first_unit, total] : pieces) reduction.combine(totals, total, 1);
}

}  // namespace

void continue_totals(Run& run) {
    run.launch.adds_to_totals = run.fills_totals && run.work->has_filled_totals && !run.is_whole();
    if (!run.launch.adds_to_totals) return;
    visit_reductions(*run.work,
                     [&](int position, const Reduction&, Index) { run.uses[position].mode = AccessMode::update; });
}

bool open_totals(Run& run) {
    Allocator& allocator = run.memory->allocator();
    const bool is_on_cpu = run.device == cpu_device;
    visit_reductions(*run.work, [&](int position, const Reduction& reduction, Index bins) {
        Binding& binding = run.bindings[position];
        if (!run.fills_totals) {
            const Index bytes = bins * reduction.element_bytes;
            run.totals.resize(run.bindings.size());
            run.totals[position] = is_on_cpu ? allocator.on_host(bytes) : allocator.pinned(bytes, run.device);
            binding.data = is_on_cpu || bins <= 1 ? run.totals[position].data() : run.allocate_temporary(bytes);
        }
        if (is_on_cpu && !run.launch.adds_to_totals) reduction.clear(binding.data, bins);
        binding.is_shared = is_on_cpu && run.threads > 1 && suits_sharing(run, reduction, bins);
        if (run.fills_totals) run.work->has_filled_totals = true;
    });
    return !run.totals.empty();
}

void close_totals(Run& run, Stream& stream) {
    if (run.totals.empty()) return;
    visit_reductions(*run.work, [&](int position, const Reduction& reduction, Index bins) {
        const std::lock_guard lock{stream.device().lock()};
        if (bins > 1)
            run.fence = stream.copy(run.totals[position].data(), run.bindings[position].data,
                                    {bins * reduction.element_bytes}, nullptr);
    });
}

void join_totals(Run& run) {
    visit_reductions(*run.work, [&](int position, const Reduction& reduction, Index bins) {
        if (run.device == cpu_device) merge_piles(run, position, reduction, bins);
        if (run.fills_totals) return;
        run.work->totals.resize(run.totals.size());
        Block& all = run.work->totals[position];
        all ? reduction.combine(all.data(), run.totals[position].data(), bins) : std::swap(all, run.totals[position]);
    });
}

bool deliver_totals(const Work& work, TrafficAccount& account) {
    bool are_stored = true;
    visit_reductions(work, [&](int position, const Reduction& reduction, Index bins) {
        BufferState& buffer = work.arguments[position].buffer();
        Use use{&buffer.storage, work.arguments[position].ordered(), AccessMode::overwrite};
        are_stored = are_stored && buffer.memory.take_on_host(use, account);
        if (!are_stored || bins == 0) return;
        if (work.totals.empty()) return reduction.clear(use.address, bins);
        std::memcpy(use.address, work.totals[position].data(), bins * reduction.element_bytes);
    });
    return are_stored;
}

}  // namespace tandem::detail
