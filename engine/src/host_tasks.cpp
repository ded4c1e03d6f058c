#include <tandem/devices/profiler_range.hpp>
#include <tandem/engine/appends.hpp>
#include <tandem/engine/checks.hpp>
#include <tandem/engine/host_tasks.hpp>
#include <tandem/engine/locality.hpp>
#include <tandem/engine/reductions.hpp>
#include <tandem/queues/thread_spare.hpp>

namespace tandem::detail {
namespace {

constexpr Geometry one_item{Shape{1}};

/// Spans the call of a body.
class Timed {
public:
    Timed(Observer* observer, Task& task)
        : observer_(observer), task_(task), start_(observer != nullptr ? now_seconds() : 0) {}
    ~Timed() {
        if (observer_ != nullptr) observer_->ran(task_, cpu_device, {0, 1}, {true, start_, now_seconds() - start_});
    }
    Timed(const Timed&) = delete;
    Timed& operator=(const Timed&) = delete;

private:
    Observer* observer_;
    Task& task_;
    double start_;
};

struct NoPauses final : CpuJob::Pacer {
    bool carry_on(std::chrono::nanoseconds /*busy_time*/) override { return true; }
};

/// What a thread needs for a task whose data takes some preparing. It holds nothing of an engine's between two tasks.
class Preparation {
public:
    Preparation() {
        if (!*spare_) *spare_ = std::make_unique<Parts>();
        run().work = &(*spare_)->work;
    }
    ~Preparation() {
        run().close();
        run().work->close();
    }
    Preparation(const Preparation&) = delete;
    Preparation& operator=(const Preparation&) = delete;

    Run& run() { return (*spare_)->run; }

private:
    struct Parts {
        Work work;
        Run run;
    };

    ThreadSpare<std::unique_ptr<Parts>> spare_;
};

}  // namespace

void HostTasks::run(Task& task) noexcept {
    services_.graph.note_running(task);
    try {
        if (task.has_failed() || try_call_plainly(task)) return finish(task);
        const std::uint64_t progress = services_.progress();
        if (!try_call(task, Preparation{}.run())) {
            const std::lock_guard lock{lock_};
            if (parked_.empty()) retry_ = {progress};
            parked_.push_back(task);
            has_parked_ = true;
            return services_.graph.doorbell().ring();
        }
    } catch (...) {
        fail_for_exception(task);
    }
    finish(task);
}

/// False unless the buffers have their pages ready, and the views need no check.
bool HostTasks::try_call_plainly(Task& task) {
    boost::container::small_vector<Binding, 8> bindings;
    for (const TaskAccess& access : task.accesses) {
        const BufferState& buffer = BufferState::of(access);
        std::byte* const pages = buffer.storage.plain_pages(access.mode);
        if (pages == nullptr || access.detail != 0) return false;
        const Layout& layout = buffer.layout;
        bindings.push_back({.data = pages + access.span.first * buffer.element_bytes,
                            .window = access.span,
                            .extents = {layout.shape[0], layout.shape[1], layout.shape[2]},
                            .gap = static_cast<std::int32_t>(layout.pitch - layout.shape[0]),
                            .parameter = static_cast<std::uint8_t>(access.parameter),
                            .has_holes = access.is_box && !layout.is_contiguous(buffer.region_of(access))});
    }
    if (!bindings.empty()) {
        const CheckRecord* record = services_.check_records.find(task, one_item);
        if (services_.is_checked || (record != nullptr && !record->has_passed(cpu_device))) return false;
    }
    const auto& [code, body] = std::get<HostTask>(task.payload);
    const ProfilerRange range{task.label()};
    const Timed timed{services_.observer, task};
    const Frame frame{task, bindings.data()};
    code->cpu[0]({.kernel = body, .geometry = {}, .slices = {}}, {0, 1},
                 {{bindings.data(), bindings.size()}, nullptr, 0});
    return true;
}

/// False if it must wait for its data.
bool HostTasks::try_call(Task& task, Run& run) {
    Work& work = *run.work;
    work.open(task);
    if (const SharedFailure failure = work.look_at_buffers()) throw LostData{failure};
    clear_appended_lists(task);
    work.throw_if_misfit();
    run.memory = &services_.memory;
    run.open(work, cpu_device, {0, 1});
    bool is_there = true;
    for (Use& use : run.uses) is_there &= services_.memory.take_on_host(use, services_.ledger.host());
    if (!is_there) return false;
    for (const Argument& argument : work.arguments) {
        BufferState& buffer = argument.buffer();
        const Memory::Lock lock = buffer.lock_storage();
        note_host_use(argument, run.footprints[&argument - work.arguments.data()]);
        if (!buffer.is_list && !buffer.is_withdrawn) buffer.storage.offer_plain_pages(argument.mode);
    }

    run.bind();
    open_totals(run);
    work.check_record = services_.check_records.find(task, one_item);
    if (services_.is_checked || needs_check(work, cpu_device)) {
        attach_checks(run, services_.is_checked);
        poison_overwritten(run.launch);
    }
    run.job.reset(run.launch, {});
    {
        const Timed timed{services_.observer, task};
        const Frame frame{task, run.bindings.data()};
        NoPauses pacer;
        run.job.work(pacer);
    }
    if (run.job.failure()) std::rethrow_exception(run.job.take_failure());
    verify_checks(run);
    join_lists(run);
    join_totals(run);
    if (work.check_record != nullptr && !work.check_record->has_passed(cpu_device))
        work.check_record->note_pass(cpu_device);
    return true;
}

void HostTasks::drop(Task& task) noexcept {
    try {
        if (!task.has_failed()) throw Error("its runtime ended before it could start");
    } catch (...) {
        fail_for_exception(task);
    }
    services_.graph.note_running(task);
    finish(task);
}

void HostTasks::finish(Task& task) noexcept {
    if (task.has_failed()) mark_outputs_unwritten(task);
    services_.graph.finish(task);
}

void HostTasks::poll() noexcept {
    TaskList again;
    if (const std::unique_lock lock =
            needs_polling() ? std::unique_lock{lock_, std::try_to_lock} : std::unique_lock<SpinLock>{};
        lock && retry_.is_due(services_.progress(), now_seconds())) {
        again.append(parked_);
        has_parked_ = false;
    }
    for (Workers::Batch batch{services_.graph.workers()}; !again.empty();) batch.add(again.erase(*again.front()));
}

}  // namespace tandem::detail
