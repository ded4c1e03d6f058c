#include <tandem/engine/ledger.hpp>

#include <algorithm>
#include <mutex>

namespace tandem::detail {

Account::OnDevice& Account::on(DeviceId device) {
    totals_.device_count = std::max(totals_.device_count, device + 1);
    return totals_.devices[device];
}

void Account::charge(DeviceId device, Direction direction, Index bytes) {
    const std::lock_guard lock{lock_};
    on(device).bytes[static_cast<int>(direction)] += bytes;
}

void Account::note_dispatch(const char* reason) {
    const std::lock_guard lock{lock_};
    ++totals_.dispatches;
    auto& reasons = totals_.reasons;
    const auto found = std::ranges::find(reasons, reason, &Reason::text);
    const Index before = found != reasons.end() ? found->dispatches : 0;
    if (found != reasons.end() || reasons.size() == reasons.capacity())
        reasons.erase(before > 0 ? found : reasons.begin());
    reasons.push_back({reason, before + 1});
}

void Account::note_trial(double lost_seconds) {
    const std::lock_guard lock{lock_};
    ++totals_.trials;
    totals_.trial_seconds += lost_seconds;
}

void Account::note_resident_dispatch() {
    const std::lock_guard lock{lock_};
    ++totals_.resident_dispatches;
}

void Account::note_chunk(DeviceId device, Index items, double seconds) {
    const std::lock_guard lock{lock_};
    on(device).items += items;
    on(device).seconds += seconds;
}

Account::Totals Account::totals() {
    const std::lock_guard lock{lock_};
    return totals_;
}

Account& Ledger::account_of(const KernelCode& code) {
    auto& recent = recent_[reinterpret_cast<std::uintptr_t>(&code) % recent_.size()];
    if (auto* entry = recent.load(std::memory_order_acquire); entry != nullptr && entry->first == &code)
        return entry->second;
    const std::lock_guard lock{lock_};
    auto& entry = *accounts_.try_emplace(&code).first;
    recent.store(&entry, std::memory_order_release);
    return entry.second;
}

void Ledger::visit(const std::function<void(std::string_view name, Account&)>& function) {
    const std::lock_guard lock{lock_};
    function("host", host_);
    for (auto& [code, account] : accounts_) function(code->name, account);
}

}  // namespace tandem::detail
