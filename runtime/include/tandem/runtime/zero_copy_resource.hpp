#pragma once

#include <memory>
#include <memory_resource>

namespace tandem {

class Runtime;

/// Host memory that every device of a runtime reaches at the same address, for `std::pmr` containers and linked
/// structures. Any thread may allocate from it, with an alignment of up to 256. It may outlive the runtime.
///
/// Tandem does not track this memory. Give a kernel pointers into it as members, order the work with events, and keep
/// the memory until that work has completed.
class ZeroCopyResource final : public std::pmr::memory_resource {
public:
    explicit ZeroCopyResource(Runtime& runtime);
    /// Frees all that was allocated from it.
    ~ZeroCopyResource() override;

private:
    class Pages;

    void* do_allocate(std::size_t bytes, std::size_t alignment) override;
    void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override;
    bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

    std::unique_ptr<memory_resource> pages_;
    std::pmr::synchronized_pool_resource pool_;
};

}  // namespace tandem
