#include <tandem/devices/bins.hpp>
#include <tandem/queues/spin_lock.hpp>

#include <array>

namespace tandem::detail {
namespace {

struct alignas(64) PaddedLock : SpinLock {};

constexpr int lock_bits = 8;
constinit std::array<PaddedLock, 1 << lock_bits> bin_locks;

}  // namespace

BinLock::BinLock(const void* bin)
    : number_(reinterpret_cast<std::uintptr_t>(bin) * std::uint64_t{0x9e3779b97f4a7c15} >> (64 - lock_bits)) {
    bin_locks[number_].lock();
}

BinLock::~BinLock() {
    bin_locks[number_].unlock();
}

}  // namespace tandem::detail
