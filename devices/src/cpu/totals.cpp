#include <tandem/devices/cpu/totals.hpp>

#include <cstring>

namespace tandem::detail {

void* bins_of_thread(const Binding& binding) {
    const Index count = binding.window.size();
    if (count <= 1) return nullptr;
    if (binding.pile == nullptr || binding.is_shared) return binding.data;
    if (binding.pile->bytes() == 0)
        binding.reduction->clear(binding.pile->extend(count * binding.reduction->element_bytes), count);
    return binding.pile->data();
}

void keep_total(const Binding& binding, Index first_unit, const void* total) {
    if (binding.window.empty()) return;
    if (binding.pile == nullptr) return binding.reduction->combine(binding.data, total, 1);
    if (binding.window.size() > 1) return binding.reduction->combine(bins_of_thread(binding), total, 1);
    const auto bytes = static_cast<std::size_t>(binding.reduction->element_bytes);
    auto* entry = static_cast<std::byte*>(binding.pile->extend(sizeof first_unit + bytes));
    std::memcpy(entry, &first_unit, sizeof first_unit);
    std::memcpy(entry + sizeof first_unit, total, bytes);
}

}  // namespace tandem::detail
