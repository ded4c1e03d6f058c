#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace tandem::detail {

/// The parts of one task that have no fixed size: its body, accesses, edges and options. They lie inside its record as
/// far as they fit, and on the heap beyond. One thread at a time.
class TaskArena {
public:
    TaskArena() {}  // NOLINT(modernize-use-equals-default): that could zero the bytes.
    ~TaskArena();
    TaskArena(const TaskArena&) = delete;
    TaskArena& operator=(const TaskArena&) = delete;

    void* allocate(std::size_t bytes, std::size_t alignment) {
        const auto base = reinterpret_cast<std::uintptr_t>(bytes_);
        const std::size_t first = ((base + used_bytes_ + alignment - 1) & ~(alignment - 1)) - base;
        if (first + bytes > sizeof bytes_) return allocate_on_heap(bytes, alignment);
        used_bytes_ = static_cast<std::uint32_t>(first + bytes);
        return bytes_ + first;
    }

    /// Not initialised.
    template <class T>
    T* allocate_array(std::size_t count) {
        static_assert(std::is_trivially_destructible_v<T>);
        return static_cast<T*>(allocate(count * sizeof(T), alignof(T)));
    }

    /// An object that lives until `destroy_objects`, if it has a destructor, and else as long as the arena.
    template <class T, class... Arguments>
    T& make(Arguments&&... arguments) {
        Destructor* destructor = std::is_trivially_destructible_v<T> ? nullptr : allocate_array<Destructor>(1);
        T* object = new (allocate(sizeof(T), alignof(T))) T{std::forward<Arguments>(arguments)...};
        if (destructor != nullptr) enlist(destructor, object, [](void* made) { static_cast<T*>(made)->~T(); });
        return *object;
    }

    /// The same in two steps, for an object whose type the caller does not know.
    struct Destructor {
        Destructor* next;
        void* object;
        void (*destroy)(void*);
    };
    void enlist(Destructor* room, void* object, void (*destroy)(void*)) {
        destructors_ = new (room) Destructor{destructors_, object, destroy};
    }

    bool has_objects() const { return destructors_ != nullptr; }
    /// This runs the user's code.
    void destroy_objects();

private:
    struct HeapPart {
        HeapPart* next;
    };

    void* allocate_on_heap(std::size_t bytes, std::size_t alignment);

    Destructor* destructors_ = nullptr;
    HeapPart* heap_parts_ = nullptr;
    std::uint32_t used_bytes_ = 0;
    alignas(8) std::byte bytes_[264];
};

/// A list in an arena that is added to one by one.
template <class T>
class ArenaArray {
public:
    T* begin() const { return data_; }
    T* end() const { return data_ + size_; }
    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    T& operator[](std::size_t index) const { return data_[index]; }
    T& back() const { return data_[size_ - 1]; }

    void reserve(TaskArena& arena, std::size_t capacity) {
        if (capacity <= capacity_) return;
        T* const larger = arena.allocate_array<T>(capacity);
        std::uninitialized_copy_n(data_, size_, larger);
        data_ = larger;
        capacity_ = static_cast<std::uint32_t>(capacity);
    }

    T& push_back(TaskArena& arena, const T& element) {
        if (size_ == capacity_) reserve(arena, std::max<std::size_t>(2 * size(), 1));
        return *new (data_ + size_++) T(element);
    }

    void clear() { size_ = 0; }

private:
    T* data_ = nullptr;
    std::uint32_t size_ = 0;
    std::uint32_t capacity_ = 0;
};

}  // namespace tandem::detail
