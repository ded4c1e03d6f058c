#include <tandem/memory/wrapped_memory.hpp>

#include <tandem/memory/range_map.hpp>
#include <tandem/queues/error.hpp>

#include <pthread.h>

#include <mutex>
#include <utility>

namespace tandem::detail {
namespace {

struct Claimed {
    int wraps = 0;
    bool is_written = false;

    friend bool operator==(const Claimed&, const Claimed&) = default;
};

struct Claims {
    std::mutex mutex;
    RangeMap<Claimed> by_address;
};

/// Never destroyed, since static buffers need it until the very end. The buffers that a child inherits are dead.
Claims& claims() {
    static auto* current = new Claims;
    [[maybe_unused]] static const int starts_anew = pthread_atfork(nullptr, nullptr, [] { current = new Claims; });
    return *current;
}

}  // namespace

WrappedMemory::WrappedMemory(const void* memory, Index bytes)
    : addresses_{reinterpret_cast<Index>(memory), reinterpret_cast<Index>(memory) + bytes} {
    const std::lock_guard lock{claims().mutex};
    claims().by_address.visit(addresses_, [](Range, Claimed claimed) {
        if (claimed.is_written) throw UsageError("this memory is wrapped already, by a buffer that writes it");
    });
    claims().by_address.update(addresses_, [](Range, Claimed& claimed) { ++claimed.wraps; });
}

WrappedMemory::~WrappedMemory() {
    release();
}

void WrappedMemory::release() {
    const std::lock_guard lock{claims().mutex};
    claims().by_address.update(std::exchange(addresses_, {}), [](Range, Claimed& claimed) {
        claimed = {claimed.wraps - 1, false};
    });
}

bool WrappedMemory::try_first_write() {
    const std::lock_guard lock{claims().mutex};
    bool is_alone = true;
    claims().by_address.visit(addresses_, [&](Range, Claimed claimed) { is_alone &= claimed.wraps == 1; });
    if (is_alone) claims().by_address.assign(addresses_, {1, true});
    is_written_.store(is_alone, std::memory_order_relaxed);
    return is_alone;
}

}  // namespace tandem::detail
