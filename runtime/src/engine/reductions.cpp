#include "engine/reductions.hpp"

#include <tandem/queues/thread_spare.hpp>

#include "engine/buffer_state.hpp"

#include <algorithm>
#include <cstring>

namespace tandem::detail {
namespace {

/// Calls `function(position, Reduction&, bytes of a total)` for each reduction of the task.
template <class Function>
void visit_reductions(Task& task, Function function) {
    for (int position = 0; position < task.parameter_count(); ++position) {
        const TaskAccess& access = task.accesses[position];
        if (access.mode == AccessMode::reduce)
            function(position, task.reductions[access.reduction], access.buffer->element_bytes);
    }
}

/// In the order of the pieces, which a reproducible reduction depends on.
void join_pieces(Run& run, int position, Reduction& reduction, Index bytes) {
    ThreadSpare<std::vector<std::pair<Index, const std::byte*>>> spare;
    auto& totals = *spare;
    totals.clear();
    run.piles().visit([&](int binding, const Pile& pile) {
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

void open_totals(Run& run, Memory& memory) {
    if (run.fills_totals) return;
    visit_reductions(*run.task, [&](int position, const Reduction&, Index bytes) {
        run.totals.resize(run.bindings.size());
        run.totals[position] = memory.allocator().pinned(bytes, run.device);
        run.bindings[position].data = run.totals[position].data();
        run.task->needs_checking = true;
    });
}

void join_totals(Run& run) {
    if (run.fills_totals) return;
    visit_reductions(*run.task, [&](int position, Reduction& reduction, Index bytes) {
        run.device == cpu_device ? join_pieces(run, position, reduction, bytes)
                                 : reduction.add(run.totals[position].data());
    });
}

bool deliver_totals(Run& run, Memory& memory) {
    run.uses.clear();
    visit_reductions(*run.task, [&](int position, const Reduction&, Index bytes) {
        run.uses.push_back({&run.task->accesses[position].buffer->storage, {0, bytes}, AccessMode::overwrite});
    });
    if (!memory.acquire(run.uses, {})) return false;
    memory.commit(run.uses, {});
    auto use = run.uses.begin();
    visit_reductions(*run.task, [&](int, const Reduction& reduction, Index bytes) {
        std::memcpy(use++->address, reduction.total, bytes);
    });
    return true;
}

}  // namespace tandem::detail
