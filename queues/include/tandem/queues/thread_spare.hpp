#pragma once

#include <utility>

namespace tandem::detail {

/// Borrows the calling thread's own `T`, such as a vector whose capacity spares an allocation, and leaves it for the
/// next use. A plain `thread_local` would be gone by the time that a static Queue or Runtime waits for its work.
template <class T>
class ThreadSpare {
public:
    ThreadSpare() { trade(); }
    ~ThreadSpare() { trade(); }
    ThreadSpare(const ThreadSpare&) = delete;
    ThreadSpare& operator=(const ThreadSpare&) = delete;

    T& operator*() { return value_; }
    T* operator->() { return &value_; }

private:
    struct Kept {
        ~Kept() { is_gone = true; }
        T value;
    };

    void trade() {
        if (is_gone) return;
        thread_local Kept kept;
        std::swap(value_, kept.value);
    }

    static inline thread_local bool is_gone = false;
    T value_;
};

}  // namespace tandem::detail
