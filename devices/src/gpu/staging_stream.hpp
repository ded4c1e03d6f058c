#pragma once

#include <tandem/devices/device.hpp>

#include "gpu/card.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace tandem::detail::gpu {

/// Copies between a GPU and host memory that is not pinned, in one direction. The driver would do that on one thread,
/// at a tenth of the link's speed, and pinning costs three times what the copy does. So several threads each take
/// pieces through a pinned block of their own.
class StagingStream final : public Stream {
public:
    StagingStream(Accelerator& device, Card& card, bool to_host)
        : Stream(device, true), card_(card), to_host_(to_host) {}
    ~StagingStream() override { stop(); }

    Fence copy(void* to, const void* from, ByteRows rows, Timing* timing) override;
    void poll() override;
    /// From then on it touches no memory.
    void stop();

    /// These two throw Error.
    Fence launch(const Launch& launch, Timing* timing) override;
    Fence fill(void* to, std::byte value, ByteRows rows) override;

private:
    struct Piece {
        std::byte* to;
        const std::byte* from;
        ByteRows rows;
    };

    struct Copy {
        /// Those that no thread has taken, and the number of those that have not ended.
        std::vector<Piece> pieces;
        std::size_t open_pieces;
        std::vector<Fence> after;
        Timing* timing;
        double start = 0;
    };

    struct FreeBlock {
        void operator()(void* block) const;
    };

    /// What a thread copies with.
    struct Stage {
        Status open();

        OwnedStream stream;
        /// Waiting for it leaves the core to others.
        OwnedEvent event;
        std::unique_ptr<void, FreeBlock> block;
    };

    void wait_for_other(Fence fence) override { awaited_.push_back(fence); }
    Copy* find_work();
    void serve();
    Status move(const Piece& piece, Stage& stage) const;

    Card& card_;
    const bool to_host_;
    /// Under the device's lock.
    std::vector<Fence> awaited_;
    std::vector<std::thread> threads_;

    /// Guards the rest.
    std::mutex mutex_;
    std::condition_variable has_work_;
    /// Oldest first.
    std::deque<Copy> copies_;
    std::size_t idle_threads_ = 0;
    Status status_ = success;
    bool is_stopping_ = false;
};

}  // namespace tandem::detail::gpu
