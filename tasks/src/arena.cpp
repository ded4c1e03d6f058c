#include <tandem/tasks/arena.hpp>

namespace tandem::detail {

TaskArena::~TaskArena() {
    while (heap_parts_ != nullptr) ::operator delete(std::exchange(heap_parts_, heap_parts_->next));
}

void TaskArena::destroy_objects() {
    while (const Destructor* last = destructors_) {
        destructors_ = last->next;
        last->destroy(last->object);
    }
}

void* TaskArena::allocate_on_heap(std::size_t bytes, std::size_t alignment) {
    std::size_t room = bytes + (alignment > alignof(HeapPart) ? alignment : 0);
    heap_parts_ = new (::operator new(sizeof(HeapPart) + room)) HeapPart{heap_parts_};
    void* first = heap_parts_ + 1;
    return std::align(alignment, bytes, first, room);
}

}  // namespace tandem::detail
