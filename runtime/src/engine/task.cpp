#include "engine/task.hpp"

#include "engine/intake.hpp"

#include <utility>

namespace tandem::detail {
namespace {

/// Sooner or later each record serves a barrier or a bundle, so a pool that kept their long lists would go on growing.
template <class T>
void clear_for_reuse(std::vector<T>& list) {
    constexpr std::size_t most_kept_elements = 8;
    if (list.capacity() > most_kept_elements) list = std::vector<T>{};
    list.clear();
}

}  // namespace

void TaskSet::insert(TaskRef task) {
    if (!tasks_.empty() && tasks_.back() == task) return;
    if (tasks_.size() == tasks_.capacity()) {
        std::erase_if(tasks_, [](TaskRef other) { return other.unfinished() == nullptr; });
        // With half of the room free after each sweep, an insertion stays O(1) on average.
        tasks_.reserve(2 * tasks_.size());
    }
    tasks_.push_back(task);
}

void* TaskBody::allocate(std::size_t bytes, std::size_t alignment) {
    if (bytes <= sizeof(small_) && alignment <= alignof(std::max_align_t)) return object_ = small_;
    if (large_.size() < bytes + alignment) large_.resize(bytes + alignment);
    object_ = large_.data();
    std::size_t room = large_.size();
    return std::align(alignment, bytes, object_, room);
}

void TaskBody::destroy() {
    if (destructor_ != nullptr) std::exchange(destructor_, nullptr)(object_);
}

std::string Task::description() const {
    const auto called = [&](const std::string& noun, std::string_view fallback) {
        const std::string_view label = name.empty() ? fallback : name;
        return label.empty() ? "a " + noun : noun + " " + std::string{label};
    };
    switch (kind) {
        case TaskKind::kernel: return called("kernel", code->name);
        case TaskKind::host_task: return called("host task", {});
        case TaskKind::host_turn: return "a host access";
        case TaskKind::marker: return "a replay";
        case TaskKind::barrier: break;
    }
    return "a barrier";
}

void Task::drop_inputs() {
    body.destroy();
    accesses.clear();
    after.clear();
    follows = {};
    shared_body.reset();
    reductions.clear();
    clear_for_reuse(errands);
    policy.reset();
    gate.reset();
    completion_link.reset();
}

void Task::drop_edges() {
    clear_for_reuse(successors);
    clear_for_reuse(predecessors);
}

void Task::make_blank() {
    kind = TaskKind::marker;
    queue = nullptr;
    code = nullptr;
    fits_train = false;
    progress.reset();
    // An errand that the engine never saw has touched nothing else. Relaxed: nobody else knows the record.
    const bool is_untouched = errand.load(std::memory_order_relaxed) == Errand::done;
    errand.store(Errand::none, std::memory_order_relaxed);
    if (is_untouched) return;
    static_cast<TaskSpecification&>(*this) = {};
    name.clear();
    failure.reset();
    skipped = false;
    chunks.clear();
}

bool Task::is_urgent() const {
    return queue != nullptr && queue->is_urgent;
}

void throw_if_failed(const Task& task) {
    if (!task.failure) return;
    if (!task.skipped || task.kind == TaskKind::marker) task.failure->rethrow();
    const bool is_turn = task.kind == TaskKind::host_turn;
    task.failure->throw_as(is_turn ? "the data has no valid value" : task.description() + " was skipped");
}

}  // namespace tandem::detail
