#include <tandem/queues/backoff.hpp>
#include <tandem/queues/thread_number.hpp>
#include <tandem/tasks/workers.hpp>

#include <limits>

namespace tandem::detail {
namespace {

using namespace std::chrono_literals;

/// About the cost of waking a thread: looking for longer wastes more than it can save.
constexpr auto linger_time = 50us;
/// A worker lets host tasks gather for a moment. It leaves a kernel for longer, since a submitter that goes on to wait
/// has it in its cache, and launches it sooner.
constexpr Intake::Grace worker_grace{.for_worker = 2us, .for_anybody = 15us, .shares = true};
/// The thread that leads a job waits this long for the others, to end it with the task's state in its own cache.
constexpr auto leader_patience = 20us;
/// A thread that keeps releasing its own next task turns to the others after so many.
constexpr int most_kept_in_a_row = 64;
/// How far from each end of a ready list a waiting thread looks, unless it is about to sleep.
constexpr std::uint32_t short_reach = 8;

constexpr Wanted any_task{.is_all = true};

thread_local Workers::Runner* innermost_runner = nullptr;

/// Threads other than workers share so many ready lists. With one thread there is one list, so tasks keep their order.
int guest_lists_for(int threads) {
    return threads > 1 ? std::min(threads, 8) : 0;
}

}  // namespace

Workers::Workers(const Recruiter::Settings& settings, Intake& intake, Client& client)
    : threads_(settings.threads),
      intake_(intake),
      client_(client),
      ready_(settings.threads + guest_lists_for(settings.threads)),
      recruiter_(std::make_shared<Recruiter>(settings, static_cast<Recruiter::Client&>(*this))) {}

void Workers::Batch::add(Task& task) {
    if (Taker* taker = Agenda::taker();
        taker != nullptr && &innermost_runner->workers_ == &workers_ && normal_.empty() && urgent_.empty() &&
        !(is_from_ring_ && workers_.ready_.has_any_in(innermost_runner->seeker_.own_list)) && taker->try_keep(task))
        return;
    (is_urgent(task) ? urgent_ : normal_).push_back(task);
}

Workers::Batch::~Batch() {
    if (!urgent_.empty()) workers_.push(urgent_, true);
    if (!normal_.empty()) workers_.push(normal_, false);
}

int Workers::guest_list() const {
    const int lists = guest_lists_for(threads_);
    return lists > 0 ? threads_ + static_cast<int>(thread_number() % lists) : 0;
}

void Workers::push(TaskList& tasks, bool are_urgent) {
    const Runner* runner =
        innermost_runner != nullptr && &innermost_runner->workers_ == this ? innermost_runner : nullptr;
    const int own_list = runner != nullptr ? runner->seeker_.own_list : guest_list();
    const bool takes_them = runner != nullptr && Agenda::taker() != nullptr && runner->wanted_.includes(*tasks.front());
    ready_.push(own_list, tasks, are_urgent, takes_them);
    call_for_backlog();
}

void Workers::call_for_packet() {
    if (!recruiter_->can_call()) return;
    if (const std::uint32_t state = state_.load(); looking_in(state) == 0 && at_work_in(state) < threads_)
        recruiter_->call(1);
}

void Workers::call_for_backlog() {
    if (!recruiter_->can_call()) return;
    const std::uint32_t state = state_.load();
    const int free_places = threads_ - at_work_in(state) - resuming_.load();
    if (free_places <= looking_in(state)) return;
    const std::size_t backlog = ready_.demand() + board_.openings() + (intake_.has_packets(Intake::for_worker) ? 1 : 0);
    const int wanted = static_cast<int>(std::min<std::size_t>(backlog, free_places)) - looking_in(state);
    if (wanted > 0) recruiter_->call(wanted);
}

int Workers::occupied(std::size_t known) const {
    return ready_.size() > known ? std::max(at_work(), threads_) : at_work() - board_.threads();
}

void Workers::release_place(std::uint32_t becomes) {
    state_ += becomes - one_at_work;
    if (resuming_.load() == 0) return;
    const std::lock_guard lock{resume_mutex_};
    place_freed_.notify_one();
}

void Workers::await_place() {
    const auto try_take = [&] {
        for (std::uint32_t state = state_.load(); at_work_in(state) < threads_;) {
            if (state_.compare_exchange_weak(state, state + one_at_work)) return true;
        }
        return false;
    };
    if (try_take()) return;
    std::unique_lock lock{resume_mutex_};
    ++resuming_;
    place_freed_.wait(lock, try_take);
    if (--resuming_ > 0) place_freed_.notify_one();
    lock.unlock();
    call_for_backlog();
}

void Workers::serve(int number) {
    Runner runner{*this, any_task, number};
    for (Backoff backoff; backoff.pause() < linger_time;) {
        // Work that it cannot have a place for is left to the threads that have them.
        const bool may_work = resuming_.load(std::memory_order_relaxed) == 0;
        Runner::Work work = may_work ? runner.find(nullptr, false) : Runner::Work{};
        if (!work && !intake_.take(worker_grace) && Agenda::is_empty()) continue;
        // From here on it may be held up, so it must not count as looking.
        const bool has_place = at_work_in(state_.fetch_add(one_at_work - one_looking)) < threads_ && may_work;
        if (has_place) {
            call_for_backlog();
            runner.place_ = Runner::Place::own;
            runner.run_from(work);
            runner.place_ = Runner::Place::none;
        } else {
            release_place(0);
            runner.put_back(work);
            Agenda::run();
            runner.let_go();
            return;
        }
        release_place(one_looking);
        backoff.reset();
    }
    state_ -= one_looking;
}

void Workers::lead(Job& job, Task& task, int most_threads, bool brief) {
    Shift shift{*innermost_runner, job, task, nullptr, most_threads};
    if (!brief) shift.open();
    shift.work();
}

void Shift::open() {
    if (slot_ != nullptr) return;
    slot_ = runner_.workers_.board_.post(job_, task_, most_threads_);
    if (most_threads_ > 1) runner_.workers_.call_for_backlog();
}

bool Shift::carry_on(int most_threads) {
    runner_.workers_.client_.poll();
    if (slot_ == nullptr) return true;
    if (slot_->limit(most_threads)) runner_.workers_.call_for_backlog();
    // A thread that is only passing through counts too, and the one that leaves for it then joins again.
    return slot_->threads() <= most_threads && !(is_urgent(task_) ? runner_.is_overdue() : runner_.is_called_away());
}

void Shift::work() {
    JobBoard& board = runner_.workers_.board_;
    const bool is_exhausted = job_.take_part(*this);
    if (slot_ == nullptr) return job_.end();
    if (is_exhausted) board.close(*slot_);
    for (Backoff backoff; is_exhausted && most_threads_ != 0 && slot_->threads() > 1;) {
        if (backoff.spin() > leader_patience) break;
    }
    board.leave(*slot_);
}

Workers::Runner::Runner(Workers& workers, const Wanted& wanted, int list)
    : workers_(workers),
      wanted_(wanted),
      is_worker_(list >= 0),
      seeker_{list >= 0 ? list : workers.guest_list()},
      outer_(innermost_runner) {
    innermost_runner = this;
    if (outer_ != nullptr && (outer_->place_ == Place::own || outer_->place_ == Place::borrowed))
        place_ = Place::borrowed;
}

Workers::Runner::~Runner() {
    let_go();
    innermost_runner = outer_;
    if (place_ != Place::given_up) return;
    outer_->workers_.recruiter_->end_sleep();
    outer_->workers_.await_place();
}

bool Workers::Runner::try_keep(Task& task) {
    if (kept_ != nullptr || !wanted_.includes(task)) return false;
    kept_ = &task;
    return true;
}

void Workers::Runner::let_go() {
    if (kept_ != nullptr) put_back({std::exchange(kept_, nullptr)});
}

void Workers::Runner::put_back(Work work) {
    if (work.slot != nullptr) workers_.board_.leave(*work.slot);
    if (work.task == nullptr) return;
    TaskList one;
    one.push_back(*work.task);
    workers_.push(one, is_urgent(*work.task));
}

void Workers::Runner::stop_after(std::chrono::nanoseconds time) {
    const auto now = std::chrono::steady_clock::now();
    if (time < std::chrono::steady_clock::time_point::max() - now) deadline_ = now + time;
}

bool Workers::Runner::is_overdue() const {
    return deadline_ && std::chrono::steady_clock::now() >= *deadline_;
}

/// Whether its time is up, or urgent work is waiting for its place.
bool Workers::Runner::is_called_away() const {
    if (is_overdue()) return true;
    if (!workers_.has_urgent_work()) return false;
    const std::uint32_t state = workers_.state_.load(std::memory_order_relaxed);
    // A worker can turn to it, unless another is about to. A waiting thread can only make room.
    return at_work_in(state) >= workers_.threads_ || (is_worker_ && looking_in(state) == 0);
}

Workers::Runner::Work Workers::Runner::find(Task* awaited, bool thorough) {
    ReadyLists& ready = workers_.ready_;
    JobBoard& board = workers_.board_;
    if (kept_ != nullptr && (is_urgent(*kept_) || !workers_.has_urgent_work())) return {std::exchange(kept_, nullptr)};
    let_go();
    if (awaited != nullptr && ready.remove(*awaited)) return {awaited};
    // A job that has begun is older than the tasks that have not.
    if (board.may_have_openings() && !ready.has_urgent()) {
        if (JobBoard::Slot* slot = board.join(wanted_)) return {nullptr, slot};
    }
    const std::uint32_t reach = thorough ? std::numeric_limits<std::uint32_t>::max() : short_reach;
    return {is_worker_ ? ready.pop(seeker_) : ready.pop(seeker_, wanted_, reach)};
}

/// With a place. `work` may be empty.
void Workers::Runner::run_from(Work work) {
    for (int in_a_row = 1;; ++in_a_row) {
        const bool was_urgent = work.task != nullptr && is_urgent(*work.task);
        if (work.task != nullptr) workers_.client_.run(*work.task);
        if (work.slot != nullptr) Shift{*this, work.slot->job(), work.slot->task(), work.slot}.work();
        if (in_a_row % most_kept_in_a_row == 0 || (!was_urgent && workers_.intake_.has_urgent_packets())) {
            if (workers_.ready_.size() > 0) let_go();
            workers_.client_.poll();
        }
        Agenda::run();
        if (workers_.resuming_.load(std::memory_order_relaxed) > 0 || (!is_worker_ && is_called_away()))
            return let_go();
        work = find(nullptr, false);
        if (!work && Agenda::is_empty()) return;
    }
}

bool Workers::Runner::help(Task* awaited, bool thorough) {
    const bool has_place = place_ == Place::borrowed && &outer_->workers_ == &workers_;
    if (!has_place && workers_.at_work() >= workers_.threads_) {
        let_go();
        return false;
    }
    const Work work = find(awaited, thorough);
    if (!work) return false;
    if (has_place) {
        run_from(work);
        return true;
    }
    try {
        step_aside();  // It may be inside a task of another runtime.
    } catch (...) {
        put_back(work);
        throw;
    }
    // The last place is kept for urgent work, unless no worker seems to come for it.
    const Task& task = work.task != nullptr ? *work.task : work.slot->task();
    const int kept_places = !thorough && !is_urgent(task) && workers_.has_urgent_work() ? 1 : 0;
    const bool has_one = at_work_in(workers_.state_++) + kept_places + workers_.resuming_.load() < workers_.threads_;
    const Place before = std::exchange(place_, Place::own);
    has_one ? run_from(work) : put_back(work);
    place_ = before;
    workers_.release_place(0);
    workers_.call_for_backlog();
    return has_one;
}

void Workers::Runner::step_aside() {
    if (place_ != Place::borrowed) return;
    Workers& owner = outer_->workers_;
    owner.recruiter_->begin_sleep();
    place_ = Place::given_up;
    owner.release_place(0);
    owner.call_for_backlog();
}

}  // namespace tandem::detail
