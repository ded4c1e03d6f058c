#include "engine/intake.hpp"

#include <algorithm>
#include <functional>

namespace tandem::detail {
namespace {

/// The failures that a queue keeps for its next wait. Those beyond go to the runtime's handler.
constexpr std::size_t max_kept_failures = 64;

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

bool Intake::take(Packet& packet) {
    const std::uint64_t next = taken();
    bool found = !early_.empty() && early_.front().sequence == next;
    if (found) {
        std::ranges::pop_heap(early_, std::greater{}, &Packet::sequence);
        packet = early_.back();
        early_.pop_back();
    }
    found = found || (last_source_ != nullptr && take_from(*last_source_, packet));
    found = found || std::ranges::any_of(queues_, [&](QueueState& queue) { return take_from(queue, packet); });
    if (found) taken_.store(next + 1, std::memory_order_relaxed);
    return found;
}

/// Empties the ring until it gives the next packet in order.
bool Intake::take_from(QueueState& queue, Packet& packet) {
    if (!queue.ring) return false;
    bool found = false;
    const std::uint64_t first = queue.ring->take_index();
    while (!found && queue.ring->try_take(packet)) {
        auto* task = static_cast<Task*>(packet.record);
        if (task->kind == TaskKind::barrier) queue.holds.push_back({task, queue.ring->take_index() - 1});
        ++queue.unfinished;
        found = packet.sequence == taken();
        if (found) break;
        early_.push_back(packet);
        std::ranges::push_heap(early_, std::greater{}, &Packet::sequence);
    }
    if (queue.ring->take_index() != first) release_slots(queue);
    if (found) last_source_ = &queue;
    return found;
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
