#pragma once

#include <tandem/memory/transfer_log.hpp>
#include <tandem/runtime/runtime.hpp>

#include "engine/recorder.hpp"
#include "engine/task.hpp"
#include "engine/trace.hpp"

#include <array>
#include <optional>
#include <unordered_map>
#include <vector>

namespace tandem::detail {

/// Keeps the accounts that users can ask for: the statistics, and any trace and record. Under the engine's lock.
class Ledger {
public:
    Ledger(const DeviceTable& devices, Memory& memory, const RuntimeOptions& options);

    /// Null unless the runtime traces, or records.
    Trace* trace() { return trace_ ? &*trace_ : nullptr; }
    Recorder* recorder() { return recorder_ ? &*recorder_ : nullptr; }

    void note_dispatch(Task& task);
    /// `timing` may be the model's estimate, unless the runtime traces.
    void note_chunk(const Task& task, DeviceId device, Range slices, const Timing& timing);
    /// Puts all that was copied since the last call down to `task`.
    void note_traffic(const Task& task) {
        if (transfers_.total_bytes() != noted_bytes_) add_traffic(task);
    }
    void note_copy(const TransferLog::Entry& copy);

    /// By name.
    std::vector<KernelStats> stats() const;

private:
    Account& account_of(const Task& task);
    void add_traffic(const Task& task);

    TransferLog& transfers_;
    std::optional<Trace> trace_;
    std::optional<Recorder> recorder_;
    /// The host's is under null.
    std::unordered_map<const KernelCode*, Account> accounts_;
    Index noted_bytes_ = 0;
    std::array<Traffic, DeviceSet::capacity> noted_traffic_{};
};

}  // namespace tandem::detail
