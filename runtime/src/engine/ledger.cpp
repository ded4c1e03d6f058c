#include "engine/ledger.hpp"

#include <algorithm>

namespace tandem::detail {

Ledger::Ledger(const DeviceTable& devices, Memory& memory, const RuntimeOptions& options)
    : transfers_(memory.transfers()) {
    if (options.records) recorder_.emplace(devices, memory);
    if (options.trace_file.empty()) return;
    trace_.emplace();
    transfers_.time_all();
}

DeviceStats& Account::on(DeviceId device) {
    while (std::ssize(devices) <= device) devices.push_back({.device = static_cast<DeviceId>(devices.size())});
    return devices[device];
}

Account& Ledger::account_of(const Task& task) {
    return task.account != nullptr ? *task.account : accounts_[task.kind == TaskKind::kernel ? task.code : nullptr];
}

void Ledger::note_dispatch(Task& task) {
    task.account = &account_of(task);
    ++task.account->dispatches;
    if (!task.is_routine()) task.account->reason = task.split.reason();
    if (task.is_resident) task.account->reason = "its queue is resident";
    if (task.fused_on) task.account->reason = "only one device can run it";
}

void Ledger::note_chunk(const Task& task, DeviceId device, Range slices, const Timing& timing) {
    if (trace_) trace_->add(task.label(), {device, Trace::Unit::compute, timing, task.serial, slices});
    if (recorder_) recorder_->note_chunk(task, timing.seconds);
    if (task.account == nullptr) return;
    DeviceStats& stats = task.account->on(device);
    stats.items += slices.size() * task.geometry.grid.slice_size();
    stats.seconds += timing.seconds;
}

void Ledger::add_traffic(const Task& task) {
    Account& account = account_of(task);
    for (DeviceId device = 0; noted_bytes_ != transfers_.total_bytes(); ++device) {
        const Traffic& now = transfers_.traffic(device);
        const Traffic before = std::exchange(noted_traffic_[device], now);
        account.on(device).bytes_to_device += now.to_device - before.to_device;
        account.on(device).bytes_to_host += now.to_host - before.to_host;
        noted_bytes_ += now.to_device - before.to_device + now.to_host - before.to_host;
    }
}

void Ledger::note_copy(const TransferLog::Entry& copy) {
    if (!trace_) return;
    const bool to_host = copy.direction == Direction::to_host;
    trace_->add("copy",
                {copy.device, to_host ? Trace::Unit::download : Trace::Unit::upload, copy.timing, 0, {0, copy.bytes}});
}

std::vector<KernelStats> Ledger::stats() const {
    std::vector<KernelStats> all;
    for (const auto& [code, account] : accounts_) {
        KernelStats& stats =
            all.emplace_back(KernelStats{std::string{code != nullptr ? code->name : "host"}, account.dispatches,
                                         account.reason, account.devices, account.resident_dispatches});
        double items = 0;
        for (const DeviceStats& device : stats.devices) items += static_cast<double>(device.items);
        for (DeviceStats& device : stats.devices)
            device.share = static_cast<double>(device.items) / std::max(items, 1.0);
    }
    std::ranges::sort(all, {}, &KernelStats::name);
    return all;
}

}  // namespace tandem::detail
