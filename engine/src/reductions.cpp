#include <tandem/engine/reductions.hpp>

#include <tandem/queues/thread_spare.hpp>

#include <algorithm>
#include <cstring>

namespace tandem::detail {
namespace {

/// Calls `function(position, Reduction&, bytes of a total)` for each reduction of the task.
template <class Function>
void visit_reductions(const Work& work, Function function) {
    for (int position = 0; position < std::ssize(work.parameters()); ++position) {
        const Argument& argument = work.arguments[position];
        if (argument.mode == AccessMode::reduce)
            function(position, *argument.reduction, argument.buffer().element_bytes);
    }
}

/// In the order of the pieces, which a reproducible reduction depends on.
void join_pieces(Run& run, int position, Reduction& reduction, Index bytes) {
    ThreadSpare<std::vector<std::pair<Index, const std::byte*>>> spare;
    auto& totals = *spare;
    totals.clear();
    run.job.piles().visit([&](int binding, const Pile& pile) {
        for (std::size_t offset = 0; binding == position && offset < pile.bytes(); offset += sizeof(Index) + bytes) {
            Index first_unit = 0;
            std::memcpy(&first_unit, pile.data() + offset, sizeof first_unit);
            totals.emplace_back(first_unit, pile.data() + offset + sizeof first_unit);
        }
    });
    std::ranges::sort(totals);
    for (const auto& [first_unit, total] : totals) reduction.add(total);
}

}  // namespace

bool open_totals(Run& run) {
    if (run.fills_totals) return false;
    visit_reductions(*run.work, [&](int position, const Reduction&, Index bytes) {
        run.totals.resize(run.bindings.size());
        run.totals[position] = run.memory->allocator().pinned(bytes, run.device);
        run.bindings[position].data = run.totals[position].data();
    });
    return !run.totals.empty();
}

void join_totals(Run& run) {
    visit_reductions(*run.work, [&](int position, Reduction& reduction, Index bytes) {
        if (run.device != cpu_device) return run.fills_totals ? void() : reduction.add(run.totals[position].data());
        join_pieces(run, position, reduction, bytes);
        if (run.fills_totals) std::memcpy(run.uses[position].address, reduction.total, bytes);
    });
}

bool deliver_totals(const Work& work, TrafficAccount& account) {
    bool are_stored = true;
    visit_reductions(work, [&](int position, const Reduction& reduction, Index bytes) {
        BufferState& buffer = work.arguments[position].buffer();
        Use use{&buffer.storage, {0, bytes}, AccessMode::overwrite};
        are_stored = are_stored && buffer.memory.take_on_host(use, account);
        if (are_stored) std::memcpy(use.address, reduction.total, bytes);
    });
    return are_stored;
}

}  // namespace tandem::detail
