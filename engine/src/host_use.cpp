#include <tandem/engine/checks.hpp>
#include <tandem/engine/host_use.hpp>
#include <tandem/engine/locality.hpp>
#include <tandem/tasks/waiting.hpp>

#include <algorithm>
#include <vector>

namespace tandem::detail {
namespace {

/// Keeps a buffer's windows from being evicted while the caller has the address of one.
class Loan {
public:
    explicit Loan(Storage& storage) : storage_(storage) { keep(true); }
    ~Loan() { keep(false); }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;

private:
    void keep(bool keeps) {
        const Memory::Lock lock{storage_.lock};
        storage_.keeps_windows = keeps;
    }

    Storage& storage_;
};

/// Has the large parts of what a host access needs brought to the host one by one, each behind its last writer, so that
/// the copies overlap with the kernels that are left.
class EarlyFetch {
public:
    /// Before the access is submitted.
    EarlyFetch(Engine& engine, const TaskAccess& access, DeviceId device) noexcept : buffer_(BufferState::of(access)) {
        ++buffer_.waiting_hosts;
        if (device != cpu_device || !access.fetches_values() || buffer_.is_list ||
            engine.devices.accelerators().empty())
            return;
        try {
            start(engine, buffer_.region_of(access));
        } catch (...) {  // NOLINT(bugprone-empty-catch): the access meets the same error, and reports it.
        }
    }
    ~EarlyFetch() { --buffer_.waiting_hosts; }
    EarlyFetch(const EarlyFetch&) = delete;
    EarlyFetch& operator=(const EarlyFetch&) = delete;

private:
    void start(Engine& engine, const Region& region) {
        const Index most_parts = buffer_.layout.count(region) * buffer_.element_bytes / TransferLog::least_timed_bytes;
        if (most_parts < 2) return;
        std::unique_lock lock{buffer_.lock};
        auto parts = buffer_.last_writers(region, most_parts);
        lock.unlock();
        if (parts.size() < 2) return;
        std::ranges::sort(parts, {}, [](const auto& part) { return part.first.serial; });
        RegionMap<bool> is_pending{buffer_.layout};
        for (const auto& [writer, box] : parts) is_pending.assign(box, true);
        is_pending.visit(region, [&](const Box& box, bool has_writer) {
            if (!has_writer) engine.memory.prefetch(buffer_.storage, box, engine.ledger.host());
        });
        for (const auto& [writer, box] : parts) {
            const TaskPin task = writer.pin();
            if (!task || task->state() >= State::issued) {
                engine.memory.prefetch(buffer_.storage, box, engine.ledger.host());
            } else if (task->is<Kernel>()) {
                KernelSpec::of(*task).is_last_writer.store(true, std::memory_order_relaxed);
            }
        }
    }

    BufferState& buffer_;
};

bool try_lend(Engine& engine, Task& task, Use& use, const Site& site) {
    if (const Accelerator& device = engine.lane(site.device).device(); device.fault() != nullptr) throw loss_of(device);
    if (!engine.memory.acquire({&use, 1}, site)) return false;
    // The caller has none of Tandem's streams, so the copies to the device must have ended too.
    Memory::Lock lock{use.storage->lock};
    const bool has_arrived = use.storage->can_order(use, cpu_device);
    lock.unlock();
    has_arrived ? engine.memory.commit({&use, 1}, {}) : Memory::abandon({&use, 1});
    if (has_arrived) task.arena.make<Loan>(*use.storage);
    return has_arrived;
}

bool is_inside(const Task& task) {
    const Frame* frame = Frame::innermost();
    while (frame != nullptr && &frame->task != &task) frame = frame->outer;
    return frame != nullptr;
}

/// Empty if there is none but those that the calling thread is inside.
TaskPin find_running_user(TaskGraph& graph, const BufferState& buffer) {
    TaskPin found;
    graph.pool().visit_unfinished([&found, &buffer](TaskPin task) {
        if (task->state() >= State::running && !task->is<HostUse>() && !is_inside(*task) &&
            std::ranges::count(task->accesses, &buffer, &TaskAccess::history) > 0)
            found = std::move(task);
    });
    return found;
}

}  // namespace

HostData begin_host_use(Engine& engine, Task& task, BufferState& buffer, AccessMode mode,
                        const std::optional<Region>& elements, DeviceId device) {
    task.payload = HostUse{std::this_thread::get_id()};
    // This stays within the record, so the task is submitted or discarded whatever happens.
    add_access(task, buffer, mode, buffer.is_list ? History::everything : elements.value_or(buffer.layout.all()), {});
    const EarlyFetch early{engine, task.accesses[0], device};
    Packet unused;
    engine.submit(task, nullptr, unused, {});
    await(task, State::ready, false);
    // The caller is about to be busy with the data, and the devices should be too with what it has submitted.
    if (engine.graph.has_news()) engine.graph.poll({.shares = true});

    const TaskAccess& access = task.accesses[0];
    HostData data{nullptr, buffer.layout.shape};
    Use use{&buffer.storage, {}, mode};
    try {
        if (const Memory::Lock lock = buffer.lock_storage(); !task.has_failed()) {
            const SharedFailure failure =
                access.reads_values() ? buffer.storage.failures.in(buffer.region_of(access)) : nullptr;
            if (failure) throw LostData{failure};
            if (buffer.is_list && !access.finds_cleared) data.shape = buffer.storage.size;
            use.region = elements.value_or(buffer.is_list ? Range{0, data.shape.size()} : buffer.layout.all());
            note_host_use(access, use.region);
        } else {
            return {};
        }
        const auto lend = [&](const Site& site) { return try_lend(engine, task, use, site); };
        poll_until(engine.graph, [&] {
            return device == cpu_device ? engine.memory.take_on_host(use, engine.ledger.host())
                                        : engine.lane(device).try_exclusively(lend);
        });
    } catch (...) {
        fail_for_exception(task);
        Agenda::run();
    }
    if (engine.observer != nullptr) engine.observer->resuming();
    data.address = use.address;
    return data;
}

void withdraw_wrapped(Engine& engine, BufferState& buffer, bool has_all) noexcept {
    Memory& memory = engine.memory;
    buffer.is_withdrawn = true;
    {
        const Memory::Lock lock{buffer.storage.lock};
        buffer.storage.withhold_plain_pages();
    }
    while (const TaskPin user = has_all ? TaskPin{} : find_running_user(engine.graph, buffer)) {
        try {
            poll_until(engine.graph, [&] { return user->state() == State::done; });
        } catch (...) {
            std::this_thread::yield();  // It has no way out, since the caller may free the memory next.
        }
    }
    const DeviceId lender = *buffer.lender;
    try {
        const auto restore = [&](const Site& site) { return memory.restore(buffer.storage, site); };
        poll_until(engine.graph, [&] {
            return lender == cpu_device ? memory.restore(buffer.storage, engine.ledger.host())
                                        : engine.lane(lender).try_exclusively(restore);
        });
    } catch (...) {
        Agenda::run();  // The use before this has met the same error, and reported it.
    }
    memory.release(buffer.storage);
    buffer.wrapped->release();
}

}  // namespace tandem::detail
