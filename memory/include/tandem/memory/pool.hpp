#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/queues/range.hpp>

#include <cstddef>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <vector>

namespace tandem::detail {

class Pool;

/// One allocation from the system or a device, cut into blocks of one size.
struct Slab {
    std::byte* data;
    Index bytes;
    Index block_bytes;
    Index used_blocks = 0;
    /// It stays pinned while it waits in the pool.
    DeviceSet pinned_by = {};
    /// When its pool gives it back if it stays unused, by `Pool::age`.
    Index expiry = 0;
};

/// Owns some memory of a pool, aligned to 256 bytes. It must not outlive the pool.
class Block {
public:
    Block() = default;
    Block(Block&& other) noexcept { swap(other); }
    Block& operator=(Block other) noexcept {
        swap(other);
        return *this;
    }
    ~Block();

    /// All of a slab that belongs to no pool, such as the caller's own memory.
    static Block borrow(Slab& slab) { return {nullptr, slab, slab.data, false}; }
    bool is_borrowed() const { return data_ != nullptr && pool_ == nullptr; }

    explicit operator bool() const { return data_ != nullptr; }
    std::byte* data() const { return data_; }
    /// At least what was asked for.
    Index bytes() const { return slab_ != nullptr ? slab_->block_bytes : 0; }
    Slab& slab() const { return *slab_; }
    /// It was cut from a new slab, and nobody has used it before.
    bool fresh() const { return fresh_; }

private:
    friend class Pool;

    Block(Pool* pool, Slab& slab, std::byte* data, bool fresh)
        : pool_(pool), slab_(&slab), data_(data), fresh_(fresh) {}
    void swap(Block& other) noexcept;

    Pool* pool_ = nullptr;
    Slab* slab_ = nullptr;
    std::byte* data_ = nullptr;
    bool fresh_ = false;
};

/// Keeps freed memory for the next allocation of its size, since allocating on a GPU, and pinning, take milliseconds.
/// One thread at a time.
class Pool {
public:
    /// Where the slabs come from.
    class Source {
    public:
        virtual ~Source() = default;
        /// Null if there is no more.
        virtual void* allocate(Index bytes) = 0;
        virtual void release(Slab& slab) = 0;
    };

    struct Limits {
        /// Small blocks share slabs of this size. 0: every block is an allocation of exactly the size asked for.
        Index slab_bytes;
        /// Unused slabs beyond this go back to the source, oldest first.
        Index max_idle_bytes;
    };

    Pool(std::unique_ptr<Source> source, Limits limits) : source_(std::move(source)), limits_(limits) {}
    ~Pool();
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;

    /// An empty block if the source has no more, even after the unused slabs have gone back to it.
    Block allocate(Index bytes);

    /// Gives unused slabs back until no more than `kept_bytes` of them are left.
    void trim(Index kept_bytes);

    /// Counts one chunk of work. A large slab that stays unused over many of them goes back to the source, so that one
    /// huge job does not hold on to its memory. If its size is then needed again, the pool grows more patient.
    void age() {
        if (++chunks_ >= next_expiry_) expire();
    }

    /// The size of the slabs that are in use.
    Index used_bytes() const { return total_bytes_ - idle_bytes_; }

private:
    friend class Block;

    struct FreeBlock {
        Slab* slab;
        std::byte* data;
    };

    Index block_size_for(Index bytes) const;
    Slab* add_slab(Index block_bytes);
    void take_back(Slab& slab, std::byte* data);
    void expire();
    std::list<Slab>::iterator release(std::list<Slab>::iterator idle_slab);

    std::unique_ptr<Source> source_;
    Limits limits_;
    std::list<Slab> slabs_;
    std::map<Index, std::vector<FreeBlock>> free_blocks_;
    Index total_bytes_ = 0;
    Index idle_bytes_ = 0;

    static constexpr Index never = std::numeric_limits<Index>::max();
    Index chunks_ = 0;
    Index patience_ = 16;
    Index next_expiry_ = never;
    std::set<Index> expired_sizes_;
};

}  // namespace tandem::detail
