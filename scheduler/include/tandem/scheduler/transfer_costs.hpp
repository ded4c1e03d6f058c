#pragma once

#include <tandem/scheduler/cost_model.hpp>
#include <tandem/scheduler/reuse.hpp>

namespace tandem::detail {

/// What the scheduler needs to know of one access of a dispatch.
struct Operand {
    const Reuse& reuse;
    /// The kernels that are waiting to use the buffer, this one among them.
    Index queued_kernels;
    Index element_bytes;
    /// The footprint of the whole grid.
    Range elements;
    bool reads;
    bool writes;
    /// A part of the grid needs only a part of it, and no element that another part needs.
    bool follows_chunk;
    bool separates_chunks;

    Index bytes() const { return elements.size() * element_bytes; }
};

/// Adds to a candidate what its copies would cost, over `link`.
class TransferCosts {
public:
    TransferCosts(Candidate& candidate, const DeviceCosts& link, bool divisible)
        : candidate_(candidate), link_(link), divisible_(divisible) {}

    /// The candidate would work on it in the host's memory or in its own, where it lacks `missing_bytes`.
    void add(const Operand& operand, bool is_on_host, Index missing_bytes);

    /// After the last operand. `memory_bytes` is the size of the candidate's own memory.
    void conclude(Index memory_bytes);

private:
    void add_fetch(Index bytes, Index missing_bytes, bool to_host, double uses, bool by_chunk);

    Candidate& candidate_;
    const DeviceCosts& link_;
    bool divisible_;
    double real_seconds_ = 0;
    double divided_seconds_ = 0;
    double resident_seconds_ = 0;
    /// In its own memory: what every chunk needs, and what follows the chunk.
    Index fixed_bytes_ = 0;
    Index following_bytes_ = 0;
};

/// Sums up `Situation::exchange_seconds`.
class ExchangeCosts {
public:
    explicit ExchangeCosts(const DeviceCosts& link) : link_(link) {}

    void add(const Operand& operand);
    double seconds() const;

private:
    const DeviceCosts& link_;
    double seconds_ = 0;
    bool breaks_chain_ = false;
};

}  // namespace tandem::detail
