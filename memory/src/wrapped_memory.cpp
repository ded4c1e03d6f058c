#include <tandem/memory/wrapped_memory.hpp>

#include <tandem/memory/range_map.hpp>
#include <tandem/queues/error.hpp>

#include <pthread.h>

#include <mutex>
#include <span>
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

WrappedMemory::WrappedMemory(const void* memory, const Layout& layout, Index element_bytes) {
    std::vector<Range> runs;
    layout.visit_runs(layout.all(), [&](Range run) {
        runs.push_back(run.scaled(element_bytes).shifted(reinterpret_cast<Index>(memory)));
    });
    addresses_.reserve(runs.size());
    std::unique_lock lock{claims().mutex};
    try {
        for (const Range run : runs) {
            claims().by_address.visit(run, [](Range, Claimed claimed) {
                if (claimed.is_written) throw UsageError("this memory is wrapped already, by a buffer that writes it");
            });
            claims().by_address.update(run, [](Range, Claimed& claimed) { ++claimed.wraps; });
            addresses_.push_back(run);
        }
    } catch (...) {
        lock.unlock();
        release();
        throw;
    }
}

WrappedMemory::~WrappedMemory() {
    release();
}

void WrappedMemory::release() {
    const std::lock_guard lock{claims().mutex};
    for (const Range run : std::exchange(addresses_, {}))
        claims().by_address.update(run, [](Range, Claimed& claimed) { claimed = {claimed.wraps - 1, false}; });
}

bool WrappedMemory::try_first_write() {
    const std::lock_guard lock{claims().mutex};
    bool is_alone = true;
    for (const Range run : addresses_)
        claims().by_address.visit(run, [&](Range, Claimed claimed) { is_alone &= claimed.wraps == 1; });
    for (const Range run : is_alone ? addresses_ : std::span<Range>{}) claims().by_address.assign(run, {1, true});
    is_written_.store(is_alone, std::memory_order_relaxed);
    return is_alone;
}

}  // namespace tandem::detail
