#include "cpu/crew.hpp"

#include <tandem/queues/backoff.hpp>
#include <tandem/queues/forks.hpp>

#include "cpu/cores.hpp"
#include "cpu/cpu_info.hpp"
#include "cpu/piece_runner.hpp"
#include "profiler_range.hpp"

#include <algorithm>
#include <limits>
#include <system_error>

namespace tandem::detail {
namespace {

using namespace std::chrono_literals;

/// About the cost of waking a thread: looking for longer wastes more than it can save.
constexpr auto linger_time = 50us;
/// A job that was expected to be brief is opened to other threads after this long.
constexpr auto brief_time = 15us;
/// How far from each end of the ready list a helper looks, unless it is about to sleep.
constexpr int short_reach = 16;
constexpr int max_stand_ins = 256;
/// Calling in a worker takes a microsecond or more, so a thread calls in only a few, and those call in the rest.
constexpr int max_workers_per_call = 3;

thread_local CpuDevice::Frame* innermost_frame = nullptr;

int most_workers(const CpuSettings& settings, int threads) {
    // A fork leaves oneTBB's threads behind, and it does not notice.
    if (fork_count() > 0) return 0;
    // oneTBB leaves one core to the application, and prints a warning if it is asked for that one too.
    return std::min(settings.enqueue ? settings.arena_threads : pool_threads() - 1, threads);
}

}  // namespace

Crew::Crew(const CpuSettings& settings, int threads, CpuDevice::Client& client)
    : threads_(threads),
      max_workers_(most_workers(settings, threads)),
      instruction_set_(choose_instruction_set(settings)),
      client_(client),
      own_arena_(max_workers_),
      enqueue_(settings.enqueue),
      seats_(max_workers_),
      stepped_aside_(places_without_workers()) {}

Crew::Frame* Crew::current_frame() {
    return innermost_frame;
}

bool Crew::caller_has_place() const {
    return innermost_frame != nullptr && &innermost_frame->crew == this && innermost_frame->at_work;
}

Crew::Lock Crew::take_lock() {
    Lock lock{mutex_};
    if (returned_guests_.load(std::memory_order_relaxed) == 0) return lock;
    const int returned = returned_guests_.exchange(0, std::memory_order_relaxed);
    at_work_ -= returned;
    seeking_ += returned;
    if (resuming_ > 0) place_freed_.notify_all();
    return lock;
}

void Crew::post(CpuJob& job) {
    const int threads = job.launch_->brief ? 1 : static_cast<int>(std::min<Index>(job.units_, job.terms_.threads));
    const Lock lock = take_lock();
    // An opening and a place are left for a thread that waits, so the job never depends on a guest's coming.
    const int most_guests = ready_.openings() == 0 ? std::min({threads - 1, free_places() - 1, seeking_}) : 0;
    const int openings = threads - (most_guests > 0 ? invite(job, most_guests) : 0);
    job.started_cold_ = openings > 1 + threads / 8;
    ready_.open(job, openings);
}

int Crew::invite(CpuJob& job, int most) {
    for (const Seat& seat : seats_) __builtin_prefetch(&seat, 1);
    job.guests_.store(most, std::memory_order_relaxed);
    int invited = 0;
    for (auto seat = seats_.begin(); seat != seats_.end() && invited < most; ++seat)
        invited += seat->invite(job) ? 1 : 0;
    seeking_ -= invited;
    at_work_ += invited;
    job.has_had_worker_ = invited > 0;
    const int absent = most - invited;
    const bool are_all_gone = absent > 0 && job.guests_.fetch_sub(absent, std::memory_order_acq_rel) == absent;
    job.runners_ += are_all_gone ? 0 : 1;
    return invited;
}

// A worker may have lost its core, or be busy for the client.
int Crew::revoke_invitations(CpuJob& job, bool is_guest) {
    if (job.guests_.load(std::memory_order_relaxed) == 0) return 0;
    const bool was_drained = job.is_drained_.load(std::memory_order_relaxed);
    if (was_drained && is_guest) return 0;
    if (!was_drained) job.is_drained_.store(true, std::memory_order_relaxed);
    return static_cast<int>(std::ranges::count_if(seats_, [&](Seat& seat) { return seat.revoke(job); }));
}

void Crew::recruit() {
    if (ready_.openings() != 0) recruit(take_lock());
}

void Crew::recruit(Lock lock) {
    const int wanted = static_cast<int>(std::min<Index>(ready_.openings(), free_places())) - seeking_;
    if (wanted <= 0 || stopping_) return;

    std::erase_if(sleepers_, [&](const Sleeper& sleeper) {
        if (ready_.find(sleeper.wait, short_reach) == nullptr) return false;
        sleeper.doorbell->wake();
        return true;
    });
    // An unstarted worker does not count here: it may be waiting for the very thread that stepped aside.
    while (stand_ins_.unstarted < wanted && stand_ins_.total < std::min(stepped_aside_, max_stand_ins)) call_stand_in();

    const int new_workers = std::clamp(wanted - stand_ins_.unstarted - workers_.unstarted, 0,
                                       std::min(max_workers_ - workers_.total, max_workers_per_call));
    if (new_workers > 0 && !kept_for_workers_) kept_for_workers_ = shared_from_this();
    workers_.total += new_workers;
    workers_.unstarted += new_workers;
    lock.unlock();
    for (int count = 0; count < new_workers; ++count)
        enqueue_ ? enqueue_([this] { work(this); }) : own_arena_.enqueue(&work, this);
}

void Crew::work(void* crew) {
    Lock lock = static_cast<Crew*>(crew)->take_lock();
    const std::shared_ptr<Crew> self = static_cast<Crew*>(crew)->kept_for_workers_;
    self->serve(self->workers_, std::move(lock));
}

void Crew::call_stand_in() {
    ++stand_ins_.total;
    ++stand_ins_.unstarted;
    if (static_cast<int>(stand_in_threads_.size()) >= stand_ins_.total) return stand_in_called_.notify_one();
    try {
        stand_in_threads_.emplace_back([this] { stand_in(); });
    } catch (const std::system_error&) {
        // The process may start no more threads. The call stays open for the next stand-in that comes free.
    }
}

void Crew::stand_in() {
    while (true) {
        Lock lock = take_lock();
        stand_in_called_.wait(lock, [&] { return stopping_ || stand_ins_.unstarted > 0; });
        if (stopping_) return;
        serve(stand_ins_, std::move(lock));
    }
}

/// The caller keeps the crew alive.
void Crew::serve(Called& kind, Lock lock) {
    --kind.unstarted;
    if (!stopping_) {
        ++seeking_;
        Seat unseen;
        Seat& seat = &kind == &workers_ ? *std::ranges::find(seats_, false, &Seat::is_taken) : unseen;
        seat.is_taken = true;
        lock.unlock();
        while (seek_and_run(seat)) continue;
        lock = take_lock();
        seat.is_taken = false;
    }
    --kind.total;
    if (workers_.total == 0) kept_for_workers_.reset();
    // Work that came while this thread was leaving could not call in another.
    recruit(std::move(lock));
}

/// False if no job came in time.
bool Crew::seek_and_run(Seat& seat) {
    seat.offer();
    for (Backoff backoff;; client_.poll()) {
        const bool last_look = backoff.waited() > linger_time;
        if (last_look || seat.is_invited() || ready_.openings() != 0) {
            if (CpuJob* job = seat.leave()) {
                run(*job, Role::guest);
                return true;
            }
            Lock lock = take_lock();
            if (CpuJob* job = ready_.first(); job != nullptr && free_places() > 0) {
                ready_.join(*job);
                --seeking_;
                ++at_work_;
                recruit(std::move(lock));
                run(*job, Role::seeker);
                return true;
            }
            if (last_look) {
                --seeking_;
                return false;
            }
            seat.offer();
        }
        backoff.pause();
    }
}

bool Crew::help(WaitId wait) {
    if (ready_.openings() == 0) return false;
    const bool has_place = caller_has_place();
    Lock lock = take_lock();
    CpuJob* job = has_place || free_places() > 0 ? ready_.find(wait, short_reach) : nullptr;
    // The last place is kept for a worker that is on its way to urgent work.
    const bool keeps_place = ready_.urgent_openings() > 0 && free_places() == 1 && seeking_ + workers_.unstarted > 0;
    if (job != nullptr && !job->is_urgent() && !has_place && keeps_place) job = nullptr;
    if (job != nullptr) {
        ready_.join(*job);
        if (!has_place) ++at_work_;
    }
    recruit(std::move(lock));
    if (job == nullptr) return false;
    if (!has_place) step_aside();  // The caller may be inside a job of another runtime.
    run(*job, has_place ? Role::helper_with_place : Role::helper);
    return true;
}

void Crew::run(CpuJob& job, Role role) {
    Frame frame{job, *this, innermost_frame, true};
    innermost_frame = &frame;
    Shift shift{*this, job, role == Role::seeker || role == Role::guest};
    try {
        work_on(job, shift);
    } catch (...) {
        PieceRunner::fail(job);
        shift.close();
    }
    innermost_frame = frame.outer;
    leave(job, role, shift);
}

void Crew::leave(CpuJob& job, Role role, const Shift& shift) {
    const bool is_guest = role == Role::guest;
    if (is_guest && shift.yields_) {
        const Lock lock = take_lock();
        ready_.open(job, 1);
    }
    const int guests = (shift.closes_ ? revoke_invitations(job, is_guest) : 0) + (is_guest ? 1 : 0);
    const bool is_last_guest = guests > 0 && job.guests_.fetch_sub(guests, std::memory_order_acq_rel) == guests;
    if (guests > 0) returned_guests_.fetch_add(guests, std::memory_order_relaxed);
    if (is_guest && !is_last_guest) return;

    Lock lock = take_lock();
    if (shift.closes_) ready_.close(job);
    if (shift.yields_ && !is_guest) ready_.open(job, 1);
    (shift.is_worker_ ? job.has_had_worker_ : job.has_had_waiter_) = true;
    job.was_ended_by_waiter_ = !shift.is_worker_;
    const bool finished = ReadyList::leave(job, (is_guest ? 0 : 1) + (is_last_guest ? 1 : 0));
    if (role == Role::seeker) ++seeking_;
    if (role == Role::seeker || role == Role::helper) {
        --at_work_;
        if (resuming_ > 0) place_freed_.notify_one();
    }
    if (shift.yields_ && !finished) return recruit(std::move(lock));
    lock.unlock();
    if (finished) client_.finished(job);
}

void Crew::work_on(CpuJob& job, Shift& shift) {
    const Launch& launch = *job.launch_;
    const ProfilerRange range{launch.name};
    PieceRunner runner{job, shift, instruction_set_};
    if (launch.code->is_host_task) {
        runner.run_host_task();
        return runner.leave();
    }
    for (bool alone = launch.brief; runner.run_piece();) {
        if (alone && runner.busy_time() < brief_time) continue;
        if (std::exchange(alone, false) && !job.is_open_to_all_.exchange(true, std::memory_order_relaxed))
            shift.open(job.terms_.threads - 1);
        if (!shift.carry_on()) return runner.leave();
    }
    shift.close();
    runner.leave();
}

bool Crew::is_needed_elsewhere(bool is_worker) {
    const Lock lock = take_lock();
    // A waiting thread can only give up its place.
    return is_worker ? ready_.urgent_openings() > std::min(seeking_, free_places()) : free_places() <= 0;
}

Shift::Shift(Crew& crew, CpuJob& job, bool is_worker)
    : crew_(crew), job_(job), urgent_openings_(crew.ready_.urgent_openings_hint()), is_worker_(is_worker) {}

void Shift::open(int openings) {
    Crew::Lock lock = crew_.take_lock();
    crew_.ready_.open(job_, openings);
    crew_.recruit(std::move(lock));
}

bool Shift::carry_on() {
    if (crew_.client_.poll()) crew_.recruit();
    yields_ = is_called_away() && crew_.is_needed_elsewhere(is_worker_);
    return !yields_;
}

void Crew::sleep(WaitId wait, Doorbell& doorbell, Doorbell::Duration timeout) {
    Lock lock = take_lock();
    if (caller_has_place() || free_places() > 0) {
        if (CpuJob* job = ready_.find(wait, std::numeric_limits<int>::max())) {
            return ready_.open(*job, ready_.close(*job));  // To the new end, where help() looks.
        }
    }
    sleepers_.push_back({wait, &doorbell});
    lock.unlock();
    step_aside();
    doorbell.doze(timeout);
    lock.lock();
    std::erase_if(sleepers_, [&](const Sleeper& sleeper) { return sleeper.doorbell == &doorbell; });
}

void Crew::step_aside() {
    Frame* frame = innermost_frame;
    if (frame == nullptr || !std::exchange(frame->at_work, false)) return;
    Crew& crew = frame->crew;
    Lock lock = crew.take_lock();
    --crew.at_work_;
    ++crew.stepped_aside_;
    if (crew.resuming_ > 0) crew.place_freed_.notify_one();
    crew.recruit(std::move(lock));
}

void Crew::resume() {
    Frame* frame = innermost_frame;
    if (frame == nullptr || std::exchange(frame->at_work, true)) return;
    Crew& crew = frame->crew;
    Lock lock = crew.take_lock();
    ++crew.resuming_;
    crew.place_freed_.wait(lock, [&] { return crew.at_work_ < crew.threads_; });
    --crew.resuming_;
    --crew.stepped_aside_;
    ++crew.at_work_;
}

int Crew::threads_asleep() {
    const Lock lock = take_lock();
    return stepped_aside_ - places_without_workers();
}

bool Crew::is_idle() {
    const Lock lock = take_lock();
    return at_work_ == 0 && workers_.total == 0 && stand_ins_.total == 0;
}

void Crew::stop() {
    Lock lock = take_lock();
    stopping_ = true;
    stand_in_called_.notify_all();
    for (Backoff backoff; workers_.total > workers_.unstarted; lock.lock()) {
        lock.unlock();
        backoff.pause();
    }
    if (workers_.total > 0) WorkerArena::note_late_release(this);
    std::vector<std::thread> threads = std::move(stand_in_threads_);
    lock.unlock();
    for (std::thread& thread : threads) thread.join();
}

}  // namespace tandem::detail
