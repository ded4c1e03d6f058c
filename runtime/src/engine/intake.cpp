#include "engine/intake.hpp"

#include <tandem/queues/backoff.hpp>

#include "engine/errands.hpp"

#include <algorithm>
#include <bit>
#include <functional>

namespace tandem::detail {
namespace {

/// The failures that a queue keeps for its next wait. Those beyond go to the runtime's handler.
constexpr std::size_t max_kept_failures = 64;

/// Each look into a ring takes cache lines from its producer, so a burst of errands is gathered only this often.
constexpr double burst_period_seconds = 10e-6;

void release_slots(QueueState& queue) {
    if (queue.ring)
        queue.ring->release_below(queue.holds.empty() ? queue.ring->take_index() : queue.holds.front().index);
}

void keep_failure(QueueState& queue, const SharedFailure& failure) {
    std::erase_if(queue.failures, [](const SharedFailure& kept) { return kept->observed(); });
    const bool is_new = std::ranges::find(queue.failures, failure) == queue.failures.end();
    if (is_new && queue.ring && queue.failures.size() < max_kept_failures) queue.failures.push_back(failure);
}

}  // namespace

QueueState& Intake::open(std::size_t capacity, std::span<std::byte> memory, Doorbell& doorbell) {
    std::list<QueueState> opened(1);
    opened.front().ring.emplace(capacity, doorbell, memory);
    queues_.splice(queues_.end(), opened);
    return queues_.back();
}

void Intake::close(QueueState& queue) {
    queue.ring.reset();
    queue.failures.clear();
    if (last_source_ == &queue) last_source_ = nullptr;
    remove_if_done(queue);
}

void Intake::remove_if_done(QueueState& queue) {
    if (queue.ring || queue.unfinished > 0) return;
    queues_.remove_if([&](const QueueState& other) { return &other == &queue; });
}

void Intake::keep_early(QueueState& queue, const Packet& packet) {
    early_.push_back({{packet.sequence, !packet.is_errand, early_arrivals_++},
                      &queue,
                      std::bit_cast<decltype(Early::packet)>(packet)});
    std::ranges::push_heap(early_, std::greater{}, &Early::rank);
}

/// Whether the first early packet is due, and of that kind.
bool Intake::has_early(bool numbered) const {
    return !early_.empty() && std::get<0>(early_.front().rank) == taken() &&
           std::get<1>(early_.front().rank) == numbered;
}

Intake::Early Intake::take_early() {
    std::ranges::pop_heap(early_, std::greater{}, &Early::rank);
    const Early first = early_.back();
    early_.pop_back();
    return first;
}

bool Intake::take(Packet& packet) {
    if (has_early(true)) {
        packet = std::bit_cast<Packet>(take_early().packet);
        return true;
    }
    if (stamped() == taken()) return false;
    return (last_source_ != nullptr && take_from(*last_source_, &packet)) ||
           std::ranges::any_of(queues_, [&](QueueState& queue) { return take_from(queue, &packet); });
}

void Intake::admitted() {
    taken_.store(taken() + 1, std::memory_order_relaxed);
    while (has_early(false)) {
        const Early early = take_early();
        auto* errand = static_cast<Task*>(std::bit_cast<Packet>(early.packet).record);
        client_.admit_errands(*early.queue, errand->ring_index, {&errand, 1});
    }
}

void Intake::gather_errands() {
    if (!has_errands_.load()) return;
    if (next_gathering_time_ > 0 && now_seconds() < next_gathering_time_) return;
    has_errands_.store(false);
    const std::uint64_t before = errands_taken();
    bool has_more = false;
    for (QueueState& queue : queues_) {
        if (!queue.ring || !queue.ring->has_untaken()) continue;
        take_from(queue, nullptr);
        has_more |= queue.ring->has_untaken();
    }
    const bool is_burst = errands_taken() - before >= least_bundle_size;
    next_gathering_time_ = is_burst ? now_seconds() + burst_period_seconds : 0;
    if (has_more || is_burst) has_errands_.store(true);
}

void Intake::take_below(QueueState& queue, std::uint64_t index) {
    // A producer between reserving a slot and publishing needs nothing that this thread holds.
    for (Backoff backoff; queue.ring->take_index() < index;) {
        take_from(queue, nullptr);
        if (queue.ring->take_index() < index) backoff.pause();
    }
}

/// Empties the ring of what has been published. With `due`, it stops at the next packet in order, and gives that.
bool Intake::take_from(QueueState& queue, Packet* due) {
    if (!queue.ring) return false;
    Ring& ring = *queue.ring;
    const std::uint64_t first = ring.take_index();
    bool found = false;
    Packet own;
    for (Packet& packet = due != nullptr ? *due : own; !found && ring.try_take(packet);) {
        auto* task = static_cast<Task*>(packet.record);
        ++queue.unfinished;
        if (packet.is_errand && packet.sequence <= taken()) {
            errands_.push_back(task);
            if (errands_.size() == most_bundle_size) pass_errands(queue, ring.take_index());
            continue;
        }
        if (task->kind == TaskKind::barrier) queue.holds.push_back({task, ring.take_index() - 1});
        pass_errands(queue, ring.take_index() - 1);
        found = due != nullptr && packet.sequence == taken();
        if (!found) keep_early(queue, packet);
    }
    pass_errands(queue, ring.take_index());
    if (ring.take_index() != first) release_slots(queue);
    if (found) last_source_ = &queue;
    return found;
}

void Intake::pass_errands(QueueState& queue, std::uint64_t end_index) {
    if (errands_.empty()) return;
    errands_taken_.store(errands_taken() + errands_.size(), std::memory_order_relaxed);
    client_.admit_errands(queue, end_index - errands_.size(), errands_);
    errands_.clear();
}

void Intake::finished(Task& task) {
    QueueState& queue = *task.queue;
    if (task.failure) keep_failure(queue, task.failure);
    if (task.kind == TaskKind::barrier) {
        const auto hold = std::ranges::find(queue.holds, &task, &QueueState::Hold::barrier);
        if (hold != queue.holds.end()) queue.holds.erase(hold);
        release_slots(queue);
    }
    --queue.unfinished;
    remove_if_done(queue);
}

void Intake::drop_holds(QueueState& queue) {
    queue.holds.clear();
    release_slots(queue);
}

}  // namespace tandem::detail
