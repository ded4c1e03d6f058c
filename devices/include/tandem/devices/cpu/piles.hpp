#pragma once

#include <tandem/devices/binding.hpp>

#include <atomic>
#include <memory>
#include <span>
#include <vector>

namespace tandem::detail {

/// Where the threads of a CPU job leave what they append or reduce.
///
/// Each works at a *desk* of its own, which stays from job to job with its memory. Sixteen threads that allocate their
/// piles and hand them in under a lock take about 10 us.
class Piles {
public:
    /// A thread's hold on a desk. Without appends and reductions it needs none.
    class Claim {
    public:
        Claim(Piles& piles, std::span<const Binding> bindings);

        /// The job's, with this thread's piles.
        std::span<const Binding> bindings() const { return bindings_; }

    private:
        struct Release {
            void operator()(std::atomic<bool>* is_taken) const { is_taken->store(false, std::memory_order_release); }
        };

        std::unique_ptr<std::atomic<bool>, Release> desk_;
        std::span<const Binding> bindings_;
    };

    /// Before a job that has at most `threads` at once.
    void open(std::span<const Binding> bindings, int threads);

    /// The piles of one binding that hold something, until the next call. These two are for after the job.
    std::span<const std::span<const std::byte>> of(int binding);
    void close();

    bool is_open() const { return open_desks_ != 0; }

private:
    struct alignas(64) Desk {
        /// Taking it acquires and leaving it releases, since another thread may go on with its piles.
        std::atomic<bool> is_taken{false};
        std::vector<Binding> bindings;
        /// By binding.
        std::vector<Pile> piles;
    };

    Desk& take_desk();

    std::vector<Desk> desks_;
    std::size_t open_desks_ = 0;
    std::vector<std::span<const std::byte>> found_;
};

}  // namespace tandem::detail
