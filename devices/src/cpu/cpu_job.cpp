#include <tandem/devices/cpu/cpu_job.hpp>
#include <tandem/devices/cpu/totals.hpp>
#include <tandem/devices/timing.hpp>
#include <tandem/queues/backoff.hpp>

#include "cpu/cpu_info.hpp"
#include "cpu/piece_runner.hpp"

#include <algorithm>

namespace tandem::detail {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_piece = 200us;
constexpr auto shortest_piece = 4us;
/// One fast piece may not be typical, so pieces grow in steps.
constexpr double max_growth = 8;
/// A reproducible job is cut into about this many pieces, of at least so many items.
constexpr Index fixed_pieces = 1024;
constexpr Index least_fixed_items = 4096;
/// A thread checks the edges of all pieces for this long, and then one unit in so many.
constexpr auto thorough_time = 100us;
constexpr Index units_per_checked_unit = 64;

}  // namespace

void CpuJob::reset(const Launch& launch, const std::atomic<WaitId>& wanted_by, const Terms& terms) {
    terms_ = terms;
    is_urgent_ = launch.urgent;
    launch_ = &launch;
    wanted_by_ = &wanted_by;
    units_ = launch.units(launch.code->cpu_body);
    has_had_waiter_ = has_had_worker_ = false;
    failure_ = nullptr;
    piles_.open(launch.all_bindings(), terms.threads);
    start_time_.store(0, std::memory_order_relaxed);  // Posting the job publishes these seven.
    is_drained_.store(false, std::memory_order_relaxed);
    is_open_to_all_.store(false, std::memory_order_relaxed);
    is_withdrawn_.store(false, std::memory_order_relaxed);
    busy_nanoseconds_.store(0, std::memory_order_relaxed);
    cursor_.store(0, std::memory_order_relaxed);
    end_.store(units_, std::memory_order_relaxed);
}

Range CpuJob::unclaimed_units() const {
    const Index end = settled_end();
    return {std::min(cursor_.load(), end), end};
}

bool CpuJob::withdraw() {
    is_withdrawn_.store(true, std::memory_order_relaxed);
    return launch_->code->shares_itself || cursor_.exchange(units_) < settled_end();
}

Index CpuJob::settled_end() const {
    for (Backoff backoff;; backoff.pause()) {
        if (const Index end = end_.load(); end != unsettled) return end;
    }
}

PieceRunner::PieceRunner(CpuJob& job, Shift& shift, InstructionSet instruction_set)
    : job_(job),
      launch_(*job.launch_),
      entry_(launch_.code->cpu[static_cast<int>(instruction_set)]),
      checked_entry_(launch_.code->checked_cpu[static_cast<int>(instruction_set)]),
      threads_(job.terms_.threads),
      scratch_(launch_.code->cpu_body == Body::group ? launch_.geometry.scratch_bytes : 0),
      piles_(job.piles_, launch_.all_bindings()),
      thread_{piles_.bindings(), scratch_.data(), cpu_warp_size, &shift} {
    piece_units_ = first_piece_units();
    double unset = 0;
    if (job.terms_.notes_start)
        job.start_time_.compare_exchange_strong(unset, now_seconds(), std::memory_order_relaxed);
}

Index PieceRunner::first_piece_units() const {
    const Index units = job_.units_;
    const Index step = launch_.code->cpu_body == Body::item ? block_items : 1;
    if (launch_.reproducible) {
        const Index pieces = std::min(fixed_pieces, divide_up(launch_.chunk().size(), least_fixed_items));
        return divide_up(divide_up(units, pieces), step) * step;
    }
    if (launch_.brief) return std::max(step, units / 4);
    const Index cautious = std::clamp<Index>(units / (32 * threads_), 1, step);
    const double expected = job_.terms_.expected_seconds;
    if (expected == 0) return cautious;
    // The first items may be the costly ones, so this stays far below a thread's share.
    const double share = std::min(std::chrono::duration<double>{shortest_piece}.count() / expected, 0.25 / threads_);
    return std::max(cautious, static_cast<Index>(share * static_cast<double>(units)) / step * step);
}

void PieceRunner::run_host_task() {
    // Nothing is planned from its time, so it is spared the clock.
    if (!launch_.code->shares_itself && job_.cursor_.fetch_add(1) != 0) return;
    if (launch_.check == nullptr) return entry_(launch_, {0, 1}, thread_);
    CheckedRunner{launch_, Body::item, checked_entry_, nullptr, thread_}.run({0, 1}, 0, 0);
}

void PieceRunner::run_checked(Range piece, bool is_last) {
    const CheckedRunner runner{launch_, launch_.code->cpu_body, checked_entry_, entry_, thread_};
    units_owed_ = std::max<Index>(units_owed_ - piece.size(), 0);
    // The edges of a reproducible launch are part of the order of its reductions, so they must not depend on the clock.
    const bool can_afford = launch_.check->is_complete || busy_time_ < thorough_time || units_owed_ == 0;
    if (launch_.reproducible || !can_afford) return runner.run(piece, piece.first == 0 ? 1 : 0, is_last ? 1 : 0);
    units_owed_ = std::min(2 * runner.edge_units(), piece.size()) * units_per_checked_unit;
    runner.run(piece, runner.edge_units(), runner.edge_units());
}

bool PieceRunner::run_piece() {
    const Index first = job_.cursor_.fetch_add(piece_units_);
    const Index end = job_.settled_end();
    if (first >= end) return false;
    const Range piece{first, std::min(first + piece_units_, end)};

    const Clock::time_point start = Clock::now();
    launch_.check == nullptr ? entry_(launch_, piece, thread_) : run_checked(piece, piece.last == end);
    const Clock::duration took = Clock::now() - start;

    busy_time_ += took;
    if (piece.last == end) return false;
    if (!launch_.reproducible) resize_piece(piece.size(), took);
    return true;
}

void PieceRunner::resize_piece(Index units, Clock::duration took) {
    const auto units_in = [&](std::chrono::duration<double> time) {
        const double growth = std::min(time / std::max(took, Clock::duration{1}), max_growth);
        return static_cast<Index>(std::min(static_cast<double>(units) * growth, static_cast<double>(job_.units_)));
    };
    const Index fair_share = job_.unclaimed_units().size() / (2 * threads_);
    piece_units_ = std::max<Index>(1, std::clamp(fair_share, units_in(shortest_piece), units_in(longest_piece)));
    if (launch_.code->cpu_body == Body::item && piece_units_ > block_items) piece_units_ -= piece_units_ % block_items;
}

void PieceRunner::leave() {
    if (busy_time_ != Clock::duration::zero())
        job_.busy_nanoseconds_.fetch_add(std::chrono::nanoseconds{busy_time_}.count(), std::memory_order_relaxed);
}

void PieceRunner::fail(CpuJob& job) {
    job.cursor_.store(job.units_);
    const std::lock_guard lock{job.failure_mutex_};
    if (!job.failure_) job.failure_ = std::current_exception();
}

}  // namespace tandem::detail
