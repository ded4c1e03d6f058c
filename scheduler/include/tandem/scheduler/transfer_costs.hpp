#pragma once

// What the copies of a dispatch cost, over the `link` of an accelerator.

#include <tandem/scheduler/cost_model.hpp>
#include <tandem/scheduler/facts.hpp>

namespace tandem::detail {

/// Adds them up for one candidate. A copy is shared among the dispatches that gain from it, as far as the work that is
/// queued and the buffer's past foretell those.
class TransferCosts {
public:
    /// `advantage_seconds` is how much sooner an accelerator would compute this dispatch than the CPU.
    TransferCosts(Candidate& candidate, const DeviceCosts& link, bool divisible, double advantage_seconds)
        : candidate_(candidate), link_(link), divisible_(divisible), advantage_seconds_(advantage_seconds) {}

    void add(const Operand& operand, const Place& place);
    /// After the last operand.
    void conclude();

private:
    double harm_to_later_kernels(const Operand& operand) const;
    void add_fetch(const Operand& operand, const Place& place, double uses);
    void add_return(const Operand& operand);
    bool is_by_chunk(const Operand& operand) const { return divisible_ && operand.follows_chunk; }

    Candidate& candidate_;
    const DeviceCosts& link_;
    bool divisible_;
    double advantage_seconds_;
    double real_seconds_ = 0;
    double divided_seconds_ = 0;
    double resident_seconds_ = 0;
    /// In its own memory: what every chunk needs, and what follows the chunk.
    Index fixed_bytes_ = 0;
    Index following_bytes_ = 0;
};

/// As `Situation::exchange_seconds`.
double exchange_seconds(std::span<const Operand> operands, const DeviceCosts& link);

/// What a dispatch adds to the pull on a buffer of which it uses so much. One that gains more than a round trip of
/// those would take the data with it anyway.
double pull_of(double advantage_seconds, Index bytes);

}  // namespace tandem::detail
