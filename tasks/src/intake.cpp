#include <tandem/queues/prefetch.hpp>
#include <tandem/tasks/intake.hpp>

#include <array>
#include <ranges>

namespace tandem::detail {
namespace {

/// The failures that a queue keeps for its next wait. Those beyond go to the runtime's handler.
constexpr std::size_t most_kept_failures = 64;
/// The packets that are taken out together, so that their records can be fetched together.
constexpr std::size_t batch_size = 32;
constexpr std::size_t most_taken_at_once = 4096;
/// Beyond this, looking at queues without packets costs more than listing them again.
constexpr std::size_t most_listed_idle = 64;
/// Between two looks into a ring that is being filled with host tasks.
constexpr std::uint64_t gathering_nanoseconds = 10'000;
/// An announcement is a time in nanoseconds, whose lowest bits give way to the kinds.
constexpr std::uint64_t kind_bits = Intake::for_worker | Intake::for_anybody;

std::uint64_t nanoseconds_now() {
    return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

}  // namespace

TaskQueue& Intake::open(std::size_t capacity, std::span<std::byte> ring_memory, TaskQueue::Terms terms) {
    const std::lock_guard opening{opening_};
    const auto is_spare = [](TaskQueue* queue) {
        const std::lock_guard lock{queue->lock};
        queue->forget_finished();
        return queue->log_.empty();
    };
    if (closed_.capacity() <= queues_.size()) closed_.reserve(2 * queues_.size() + 1);
    const auto spare = std::ranges::find_if(closed_ | std::views::reverse, is_spare);
    spare != closed_.rend() ? std::swap(*spare, closed_.back()) : closed_.push_back(&queues_.emplace_back());
    TaskQueue& queue = *closed_.back();
    const std::scoped_lock locks{queue.lock, queue.consumer_lock_};
    queue.failures_.reserve(most_kept_failures);
    queue.ring.emplace(capacity, doorbell_, ring_memory);
    queue.known_end_ = 0;
    queue.settings = std::move(terms.settings);
    queue.is_urgent_.store(terms.is_urgent, std::memory_order_relaxed);
    queue.is_frugal_.store(terms.is_frugal, std::memory_order_relaxed);
    queue.is_open_ = true;
    closed_.pop_back();
    return queue;
}

void Intake::close(TaskQueue& queue) noexcept {
    std::unique_lock consumer{queue.consumer_lock_};
    while (queue.ring->has_untaken() || queue.announcement_ != 0) {
        consumer.unlock();
        take(queue, false);
        consumer.lock();
    }
    queue.ring.reset();
    consumer.unlock();
    std::vector<SharedFailure> unobserved;  // They report themselves, after the lock has gone.
    const std::scoped_lock locks{opening_, queue.lock};
    unobserved.swap(queue.failures_);
    queue.is_open_ = false;
    closed_.push_back(&queue);
}

bool Intake::announce_first(TaskQueue& queue, int kinds) {
    std::uint64_t before = 0;
    if (!queue.announcement_.compare_exchange_strong(before, (nanoseconds_now() & ~kind_bits) | kinds))
        before = queue.announcement_.fetch_or(kinds);
    if (before == 0 && queue.is_urgent()) urgent_announcements_.fetch_add(1, std::memory_order_relaxed);
    if (!queue.is_listed_) list(queue);
    return (before & kinds) == 0;
}

void Intake::list(TaskQueue& queue) {
    const std::lock_guard lock{listing_};
    if (queue.is_listed_) return;
    queue.next_ = first_.load();
    first_ = &queue;
    queue.is_listed_ = true;
}

void Intake::unlist_idle() {
    const std::unique_lock lock{listing_, std::try_to_lock};
    for (std::atomic<TaskQueue*>* link = &first_; lock && *link != nullptr;) {
        TaskQueue& queue = **link;
        queue.is_listed_ = false;
        if (queue.announcement_ == 0) {
            *link = queue.next_.load();
        } else {
            queue.is_listed_ = true;
            link = &queue.next_;
        }
    }
}

bool Intake::has_packets(int kinds) const {
    for (const TaskQueue* queue = first_; queue != nullptr; queue = queue->next_) {
        if ((queue->announcement_.load() & kinds) != 0) return true;
    }
    return false;
}

bool Intake::take(Grace grace) {
    bool took_any = false;
    std::uint64_t now = 0;
    std::size_t idle = 0;
    for (TaskQueue* queue = first_; queue != nullptr; queue = queue->next_) {
        const std::uint64_t announcement = queue->announcement_.load();
        idle += announcement == 0 ? 1 : 0;
        if (announcement == 0) continue;
        const std::uint64_t delay = ((announcement & for_worker) != 0 ? grace.for_worker : grace.for_anybody).count();
        if (delay != 0) {
            if (now == 0) now = nanoseconds_now();
            // An urgent task may be behind any of them.
            if (now < queue->gathering_end_.load(std::memory_order_relaxed) ||
                (now < announcement + delay && !has_urgent_packets()))
                continue;
        }
        took_any |= take(*queue, grace.shares && (announcement & for_anybody) == 0);
    }
    if (idle > most_listed_idle) unlist_idle();
    return took_any;
}

bool Intake::take(TaskQueue& queue, bool shares) {
    std::array<Task*, batch_size> tasks;
    std::size_t taken = 0;
    // A submitter that keeps up must not keep the caller for ever.
    for (bool has_more = true; has_more && taken < most_taken_at_once; has_more &= !shares) {
        const std::size_t count = take_batch(queue, tasks, has_more);
        if (count > 0) client_.admit({tasks.data(), count});
        taken += count;
    }
    return taken > 0;
}

std::size_t Intake::take_batch(TaskQueue& queue, std::span<Task*> tasks, bool& has_more) {
    const std::unique_lock consumer{queue.consumer_lock_, std::try_to_lock};
    has_more = false;
    if (!consumer || !queue.ring) return 0;
    Ring& ring = *queue.ring;
    const auto untaken = [&] { return queue.known_end_ - ring.take_index(); };
    if (untaken() <= tasks.size()) {
        const std::uint64_t announcement = queue.announcement_.exchange(0);
        if (announcement != 0 && queue.is_urgent()) urgent_announcements_.fetch_sub(1, std::memory_order_relaxed);
        queue.known_end_ = ring.write_index();
        const bool is_stream = untaken() > 1 && untaken() <= tasks.size() && (announcement & for_worker) != 0;
        queue.gathering_end_.store(is_stream ? nanoseconds_now() + gathering_nanoseconds : 0,
                                   std::memory_order_relaxed);
        if (untaken() > tasks.size()) renew_announcement(queue, announcement);
    }
    has_more = untaken() > tasks.size();
    const std::size_t count = std::min<std::size_t>(untaken(), tasks.size());
    for (Task*& task : tasks.first(count)) {
        Packet packet;
        // A submitter between reserving a slot and filling it needs nothing that this thread holds.
        for (Backoff backoff; !ring.try_take(packet);) backoff.pause();
        task = static_cast<Task*>(packet.record);
        prefetch_for_writing(task);
        __builtin_prefetch(&task->payload);
    }
    ring.release_below(ring.take_index());
    return count;
}

/// For packets that stay in the ring. A thread may have gone to sleep while there was no announcement.
void Intake::renew_announcement(TaskQueue& queue, std::uint64_t announcement) {
    if (announcement == 0) return;  // Their submitter is yet to make one.
    if (queue.announcement_.fetch_or(announcement & kind_bits) == 0 && queue.is_urgent())
        urgent_announcements_.fetch_add(1, std::memory_order_relaxed);
    if (!queue.is_listed_) list(queue);
    if ((announcement & for_anybody) != 0) doorbell_.ring();
    if ((announcement & for_worker) != 0) client_.call_for_packet();
}

}  // namespace tandem::detail
