#include <tandem/engine/cpu_run.hpp>
#include <tandem/engine/cutting.hpp>
#include <tandem/engine/reductions.hpp>

#include <algorithm>
#include <cmath>

namespace tandem::detail {
namespace {

using namespace std::chrono_literals;

/// Asks for help with a job that is not as brief as expected, and gives the runtime a moment now and then.
class ShiftPacer final : public CpuJob::Pacer {
public:
    ShiftPacer(Shift& shift, const CpuRun& run) : shift_(shift), run_(run) {}

    bool carry_on(std::chrono::nanoseconds busy_time) override {
        if (busy_time >= brief_time) shift_.open();
        if (busy_time < next_pause_) return true;
        next_pause_ = busy_time + least_stint;
        return shift_.carry_on(run_.most_threads());
    }

private:
    /// About the cost of waking a thread.
    static constexpr std::chrono::nanoseconds brief_time = 20us;
    static constexpr std::chrono::nanoseconds least_stint = 50us;

    Shift& shift_;
    const CpuRun& run_;
    std::chrono::nanoseconds next_pause_ = least_stint;
};

/// The first slice of a granule that lies at or above `unit`, as the CPU's threads count the run.
Index slice_from(const Run& run, Index unit) {
    const Index granule = std::max(granule_of(*run.work), run.launch.planes_together);
    Launch one = run.launch;
    one.slices = {0, granule};
    return std::min(run.slices.first + divide_up(unit, one.units(one.code->cpu_body)) * granule, run.slices.last);
}

/// The run can then be cut only after each such stack of planes, so it must be the dispatch's only one.
Index planes_together(const Run& run) {
    constexpr Index most = 16;
    constexpr Index least_stacks = 4;
    const Work& work = *run.work;
    const auto reaches_across = [](const Argument& argument) { return argument.footprint.halo(2) != Sides{}; };
    const bool suits = work.geometry.cut_dimension() == 2 && work.code->cpu_body == Body::item && run.is_whole() &&
                       run.later.empty() && run.launch.check == nullptr && granule_of(work) == 1 && !work.is_weighed &&
                       std::ranges::any_of(work.arguments, reaches_across);
    return suits ? std::clamp<Index>(run.slices.size() / least_stacks, 1, most) : 1;
}

}  // namespace

bool CpuRun::issue() {
    continue_totals(*this);
    if (!memory->acquire(uses, {cpu_device, nullptr, nullptr, *work->account})) return false;
    const CpuDevice& cpu = services_.devices.cpu();
    try {
        bind();
        open_totals(*this);
        if (launch.check != nullptr) poison_overwritten(launch);
        launch.planes_together = planes_together(*this);
        job.reset(launch, {cpu.instruction_set(), threads, timing.seconds * cpu.info().compute_units});
        CpuJob* before = &job;
        for (Run* run : later) {
            run->job.reset(run->launch, {cpu.instruction_set(), threads, 0});
            std::exchange(before, &run->job)
                ->tile_with(run->job,
                            std::max<Index>(static_cast<Index>(tile_share * static_cast<double>(job.units())), 1));
        }
    } catch (...) {
        Memory::abandon(uses);
        throw;
    }
    is_issued_ = true;
    has_mapped_outputs_.store(false, std::memory_order_relaxed);
    issue_time = now_seconds();
    {
        const Task::Lock lock{*work->task};
        work->cpu_job = &job;
    }
    work->unlaunched.fetch_sub(1, std::memory_order_acq_rel);
    Workers::Batch{services_.graph.workers()}.add(*work->task);
    return true;
}

void CpuRun::lead() {
    Workers& workers = services_.graph.workers();
    const int most = most_threads();
    if (timing.wants_start) timing.start = now_seconds();
    workers.lead(*this, *work->task, most, launch.brief || most == 1);
}

int CpuRun::most_threads() const {
    const double share = work->plan.can_be_joined() ? services_.gpu_starter.cpu_share() : 1;
    const double of_this_job = share < 1 ? share / std::max(services_.graph.workers().jobs(), 1) : 1;
    return static_cast<int>(std::clamp<Index>(job.units(), 1, std::max<Index>(std::llround(of_this_job * threads), 1)));
}

bool CpuRun::take_part(Shift& shift) noexcept {
    const Frame frame{*work->task};
    ShiftPacer pacer{shift, *this};
    if (job.work(pacer)) return true;
    if (services_.gpu_starter.is_starting() && !has_mapped_outputs_.exchange(true, std::memory_order_relaxed))
        map_outputs();
    return false;
}

/// Pinning a page that was never touched takes six times as long, and a GPU that joins would wait for that.
void CpuRun::map_outputs() const {
    const auto is_useful = [&] { return services_.gpu_starter.is_starting() && !job.unclaimed_units().empty(); };
    for (std::size_t position = 0; position < bindings.size(); ++position) {
        const Argument& argument = work->arguments[position];
        if (argument.mode != AccessMode::overwrite || bindings[position].has_holes) continue;
        const Index bytes = bindings[position].window.size() * argument.buffer().element_bytes;
        map_pages({static_cast<std::byte*>(bindings[position].data), static_cast<std::size_t>(bytes)}, is_useful);
    }
}

void CpuRun::end() noexcept {
    end_time = now_seconds();
    owner->post(*this);
}

void CpuRun::conclude() {
    is_issued_ = false;
    {
        const Task::Lock lock{*work->task};
        work->cpu_job = nullptr;
    }
    memory->commit(uses, {});
    if (job.failure()) std::rethrow_exception(job.take_failure());
}

Range CpuRun::unclaimed() const {
    const Index first = Scale{*work}.position_of(slice_from(*this, job.unclaimed_units().first));
    return {std::clamp(first, positions.first, positions.last), positions.last};
}

Index CpuRun::cut_at(Index position) {
    const Scale scale{*work};
    position = divide_up(position, launch.planes_together) * launch.planes_together;
    job.cut([&](Index unclaimed_unit) {
        const Index least = scale.position_of(slice_from(*this, unclaimed_unit));
        positions.last = std::min(std::max(position, least), positions.last);
        slices.last = scale.slice_at(positions.last);
        Launch kept = launch;
        kept.slices = slices;
        return kept.units(kept.code->cpu_body);
    });
    was_cut_ = true;
    return positions.last;
}

void CpuRun::shrink() {
    if (!std::exchange(was_cut_, false)) return;
    for (std::size_t position = 0; position < footprints.size(); ++position) {
        Memory::shrink(uses[position], work->footprint_of(work->arguments[position], slices));
    }
}

}  // namespace tandem::detail
