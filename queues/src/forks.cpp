#include <tandem/queues/forks.hpp>

#include <pthread.h>

namespace tandem::detail {
namespace {

/// It changes only in a new child, which has one thread.
int forks = 0;

[[maybe_unused]] const int registration = pthread_atfork(nullptr, nullptr, [] { ++forks; });

}  // namespace

int fork_count() {
    return forks;
}

}  // namespace tandem::detail
