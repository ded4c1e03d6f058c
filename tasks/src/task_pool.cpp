#include <tandem/queues/prefetch.hpp>
#include <tandem/queues/thread_number.hpp>
#include <tandem/tasks/task_pool.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <mutex>

namespace tandem::detail {
namespace {

constexpr std::size_t least_slab_records = 64;
constexpr std::size_t most_slab_records = 8192;
/// A shelf grows if fewer than one record in so many was free in a round. That bounds the records passed for each
/// taken.
constexpr std::size_t most_passed_per_free = 3;
/// How far ahead records are fetched, and the cache lines of each that most tasks use.
constexpr std::size_t prefetched_ahead = 8;
constexpr std::size_t prefetched_lines = 4;

}  // namespace

struct TaskPool::Slab {
    struct alignas(Task) Record {
        std::byte bytes[sizeof(Task)];
    };

    explicit Slab(std::size_t records) : size(records), memory(std::make_unique_for_overwrite<Record[]>(records)) {}

    Task& operator[](std::size_t index) const { return reinterpret_cast<Task&>(memory[index]); }

    /// Gives back the pages that only free records lie in. Returns how many records are in use.
    std::size_t trim() {
        const std::size_t end = known.load(std::memory_order_relaxed);
        std::size_t in_use = 0;
        std::size_t first_free = 0;
        for (std::size_t index = 0; index < end; ++index) {
            if ((*this)[index].is_free()) continue;
            give_pages_back(std::exchange(first_free, index + 1), index);
            ++in_use;
        }
        give_pages_back(first_free, end);
        known.store(first_free, std::memory_order_release);
        return in_use;
    }

    void give_pages_back(std::size_t first_record, std::size_t last_record) const {
        static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
        void* first = memory.get() + first_record;
        std::size_t bytes = (last_record - first_record) * sizeof(Task);
        if (std::align(page, page, first, bytes) != nullptr) madvise(first, bytes / page * page, MADV_DONTNEED);
    }

    const std::size_t size;
    const std::unique_ptr<Record[]> memory;
    /// The records that have a header, and those of them that may be in use. Release pairs with the acquire in
    /// `visit_unfinished`, which then sees the headers below it, and the end of the tasks that were beyond.
    std::size_t made = 0;
    std::atomic<std::size_t> known{0};
    std::atomic<Slab*> next{nullptr};
};

TaskPool::~TaskPool() {
    for (const Shelf& shelf : shelves_) {
        for (const Slab* slab = shelf.first; slab != nullptr;) delete std::exchange(slab, slab->next);
    }
}

Task& TaskPool::take() {
    const std::size_t number = thread_number() % shelves_.size();
    Shelf& shelf = shelves_[number];
    const std::lock_guard lock{shelf.lock};
    while (true) {
        while (shelf.current == nullptr || shelf.index == shelf.current->size) turn_to_next_slab(shelf);
        Slab& slab = *shelf.current;
        const std::size_t index = shelf.index++;
        if (index == slab.made) new (&slab.memory[slab.made++]) TaskHeader;
        if (index == slab.known.load(std::memory_order_relaxed)) slab.known.store(index + 1, std::memory_order_release);
        ++shelf.passed;
        if (!slab[index].is_free()) continue;
        for (std::size_t line = 0; line < prefetched_lines && index + prefetched_ahead < slab.size; ++line)
            prefetch_for_writing(slab.memory[index + prefetched_ahead].bytes + 64 * line);
        ++shelf.found_free;
        slab[index].open(owner_, ++shelf.taken * shelves_.size() + number);
        return slab[index];
    }
}

void TaskPool::turn_to_next_slab(Shelf& shelf) {
    if (shelf.current != nullptr && shelf.current != shelf.last) {
        shelf.current = shelf.current->next;
    } else if (shelf.last != nullptr && shelf.found_free * most_passed_per_free >= shelf.passed) {
        shelf.current = shelf.first;
        shelf.passed = shelf.found_free = 0;
    } else {
        std::atomic<Slab*>& next = shelf.last != nullptr ? shelf.last->next : shelf.first;
        const std::size_t size = std::clamp(shelf.passed, least_slab_records, most_slab_records);
        if (next == nullptr) next = new Slab{size};
        shelf.current = shelf.last = next;
        if (size == most_slab_records && !is_large_.exchange(true, std::memory_order_relaxed)) on_growth_.wake();
    }
    shelf.index = 0;
}

std::uint64_t TaskPool::taken() {
    std::uint64_t total = 0;
    for (Shelf& shelf : shelves_) {
        if (shelf.first == nullptr) continue;
        const std::lock_guard lock{shelf.lock};
        total += shelf.taken;
    }
    return total;
}

void TaskPool::visit_unfinished(const std::function<void(TaskPin)>& function) {
    const auto is_unfinished = [](const Task& task) {
        return task.state() > State::filling && task.state() < State::done;
    };
    for (const Shelf& shelf : shelves_) {
        for (const Slab* slab = shelf.first; slab != nullptr; slab = slab->next) {
            for (std::size_t index = 0; index < slab->known.load(std::memory_order_acquire); ++index) {
                TaskPin task = is_unfinished((*slab)[index]) ? (*slab)[index].pin_any() : TaskPin{};
                if (task && is_unfinished(*task)) function(std::move(task));
            }
        }
    }
}

void TaskPool::trim() {
    is_large_.store(false, std::memory_order_relaxed);
    std::size_t in_use = 0;
    for (Shelf& shelf : shelves_) {
        const std::lock_guard lock{shelf.lock};
        shelf.current = shelf.last = shelf.first;
        shelf.index = shelf.passed = shelf.found_free = 0;
        for (Slab* slab = shelf.first; slab != nullptr; slab = slab->next)
            in_use += slab != shelf.first ? slab->trim() : 0;
    }
    if (in_use >= most_slab_records) is_large_.store(true, std::memory_order_relaxed);
}

}  // namespace tandem::detail
