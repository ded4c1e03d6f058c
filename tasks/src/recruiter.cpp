#include <tandem/queues/error.hpp>
#include <tandem/tasks/recruiter.hpp>

#include <algorithm>
#include <string>
#include <utility>

namespace tandem::detail {
namespace {

constexpr int most_sleeping_tasks = 4096;
/// That of oneTBB's threads.
constexpr std::size_t stand_in_stack_bytes = std::size_t{4} << 20;
/// Calling a worker takes a microsecond or more, so a thread calls only a few, and those call the rest.
constexpr int most_workers_per_call = 3;

}  // namespace

Recruiter::Recruiter(Settings settings, Client& client)
    : settings_(std::move(settings)),
      client_(client),
      own_arena_(settings_.arena_threads),
      stand_ins_allowed_(settings_.arena_threads == 0 ? settings_.threads : 0),
      numbers_(settings_.threads) {}

void Recruiter::update_can_call() {
    const bool can =
        !is_stopping_ && (workers_.total < settings_.arena_threads || stand_ins_.total < stand_ins_allowed_);
    if (can != can_call_.load(std::memory_order_relaxed)) can_call_ = can;
}

void Recruiter::call(int wanted) noexcept {
    Lock lock{mutex_};
    if (is_stopping_) return;
    // An unstarted worker of the arena does not count here: it may be waiting for the very thread that sleeps.
    while (stand_ins_.unstarted < wanted && stand_ins_.total < stand_ins_allowed_) {
        if (std::ssize(stand_in_threads_) == stand_ins_.total && !add_stand_in_thread()) break;
        ++stand_ins_.total;
        ++stand_ins_.unstarted;
        stand_in_called_.notify_one();
    }
    int left = std::clamp(wanted - stand_ins_.unstarted - workers_.unstarted, 0,
                          std::min(settings_.arena_threads - workers_.total, most_workers_per_call));
    if (left > 0 && !kept_for_workers_) kept_for_workers_ = shared_from_this();
    workers_.total += left;
    workers_.unstarted += left;
    update_can_call();
    lock.unlock();
    try {
        for (; left > 0; --left) {
            settings_.enqueue ? WorkerArena::enqueue(settings_.enqueue, &work_in_arena, this)
                              : own_arena_.enqueue(&work_in_arena, this);
        }
    } catch (const std::exception&) {  // Out of memory. A waiting thread runs the work, or the next call succeeds.
        lock.lock();
        workers_.total -= left;
        workers_.unstarted -= left;
        if (workers_.total == 0) kept_for_workers_.reset();
        update_can_call();
    }
}

void Recruiter::work_in_arena(void* recruiter) {
    std::shared_ptr<Recruiter> self;
    Lock lock{static_cast<Recruiter*>(recruiter)->mutex_};
    self = static_cast<Recruiter*>(recruiter)->kept_for_workers_;
    self->serve(self->workers_, lock);
}

bool Recruiter::add_stand_in_thread() noexcept try {
    stand_in_threads_.reserve(2 * stand_in_threads_.size() + 1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stand_in_stack_bytes);
    const auto run = [](void* recruiter) -> void* {
        static_cast<Recruiter*>(recruiter)->stand_in();
        return nullptr;
    };
    pthread_t thread{};
    const bool has_started = pthread_create(&thread, &attributes, run, this) == 0;
    pthread_attr_destroy(&attributes);
    if (has_started) stand_in_threads_.push_back(thread);
    return has_started;
} catch (const std::bad_alloc&) {
    return false;
}

void Recruiter::stand_in() {
    for (Lock lock{mutex_};; serve(stand_ins_, lock)) {
        stand_in_called_.wait(lock, [&] { return is_stopping_ || stand_ins_.unstarted > 0; });
        if (is_stopping_) return;
    }
}

/// The caller keeps the recruiter alive.
void Recruiter::serve(Called& kind, Lock& lock) {
    --kind.unstarted;
    const bool serves = !is_stopping_;
    if (serves) {
        ++present_;
        const auto number = std::ranges::min_element(numbers_);
        ++*number;
        client_.arrive();
        lock.unlock();
        client_.serve(static_cast<int>(number - numbers_.begin()));
        lock.lock();
        --*number;
    }
    --kind.total;
    if (workers_.total == 0) kept_for_workers_.reset();
    update_can_call();
    if (!serves) return;
    lock.unlock();
    client_.leave();
    lock.lock();
    if (--present_ == 0) worker_left_.notify_all();
}

void Recruiter::begin_sleep() {
    const Lock lock{mutex_};
    const int sleeping = stand_ins_allowed_ - (settings_.arena_threads == 0 ? settings_.threads : 0);
    if (sleeping == most_sleeping_tasks)
        throw Error("this task cannot wait: at most " + std::to_string(most_sleeping_tasks) + " tasks can at once");
    if (!is_stopping_ && std::ssize(stand_in_threads_) <= sleeping && !add_stand_in_thread()) {
        throw Error("this task cannot wait: " + std::to_string(sleeping) +
                    " others do, and the system gives no further thread to work in their place");
    }
    ++stand_ins_allowed_;
    update_can_call();
}

void Recruiter::end_sleep() {
    const Lock lock{mutex_};
    --stand_ins_allowed_;
    update_can_call();
}

void Recruiter::stop() {
    Lock lock{mutex_};
    is_stopping_ = true;
    update_can_call();
    stand_in_called_.notify_all();
    worker_left_.wait(lock, [&] { return present_ == 0; });
    if (workers_.total > 0) WorkerArena::note_late_release(this);
    const std::vector<pthread_t> threads = std::exchange(stand_in_threads_, {});
    lock.unlock();
    for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

}  // namespace tandem::detail
