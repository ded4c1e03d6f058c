#include <tandem/memory/pool.hpp>

#include <algorithm>
#include <bit>
#include <utility>

namespace tandem::detail {
namespace {

constexpr Index alignment = 256;
/// Sizes between two powers of two: a block wastes at most an eighth.
constexpr Index steps_per_doubling = 8;
/// A larger block has a slab of its own.
constexpr Index least_blocks_per_slab = 8;
constexpr Index least_expiring_bytes = Index{32} << 20;
constexpr Index patience_growth = 16;

}  // namespace

Block::~Block() {
    if (pool_ != nullptr) pool_->take_back(*slab_, data_);
}

void Block::swap(Block& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(slab_, other.slab_);
    std::swap(data_, other.data_);
    std::swap(fresh_, other.fresh_);
}

Pool::~Pool() {
    trim(0);
}

Index Pool::used_bytes() const {
    const std::lock_guard lock{lock_};
    return total_bytes_ - idle_bytes_;
}

Index Pool::block_size_for(Index bytes) const {
    if (limits_.slab_bytes == 0) return bytes;
    const auto power = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(std::max(bytes, alignment))));
    if (power <= limits_.slab_bytes / least_blocks_per_slab) return power;
    const Index step = std::max(power / 2 / steps_per_doubling, alignment);
    return divide_up(bytes, step) * step;
}

Block Pool::allocate(Index bytes) {
    const Index block_bytes = block_size_for(std::max<Index>(bytes, 1));
    if (Block block = take_free_block(block_bytes)) return block;
    if (Block block = take_new_slab(block_bytes)) return block;
    trim(0);
    return take_new_slab(block_bytes);
}

Block Pool::take_free_block(Index block_bytes) {
    const std::lock_guard lock{lock_};
    const auto size = sizes_.find(block_bytes);
    if (size == sizes_.end()) return {};
    if (std::exchange(size->second.has_expired, false) && patience_ <= chunks_) patience_ *= patience_growth;
    if (size->second.open.empty()) return {};
    OwnSlab& slab = size->second.open.back();
    if (slab.is_idle()) idle_bytes_ -= slab.bytes;
    slab.among_idle.unlink();
    std::byte* data = slab.free_blocks.back();
    slab.free_blocks.pop_back();
    if (slab.free_blocks.empty()) slab.among_open.unlink();
    return {this, slab, data, false};
}

Block Pool::take_new_slab(Index block_bytes) {
    const Index bytes = block_bytes <= limits_.slab_bytes / least_blocks_per_slab ? limits_.slab_bytes : block_bytes;
    auto slab = std::make_unique<OwnSlab>(OwnSlab{{nullptr, bytes, block_bytes}});
    slab->free_blocks.reserve(bytes / block_bytes);
    // Nothing may throw once the source has given its memory.
    std::map<Index, Size> spare_entry;
    spare_entry.try_emplace(block_bytes);
    slab->data = static_cast<std::byte*>(source_->allocate(bytes));
    if (slab->data == nullptr) return {};
    for (Index offset = bytes - block_bytes; offset > 0; offset -= block_bytes)
        slab->free_blocks.push_back(slab->data + offset);

    const std::lock_guard lock{lock_};
    sizes_.merge(spare_entry);
    Size& size = sizes_.at(block_bytes);
    ++size.slabs;
    if (!slab->free_blocks.empty()) size.open.push_back(*slab);
    total_bytes_ += bytes;
    std::byte* const first = slab->data;
    return {this, *slab.release(), first, true};
}

void Pool::take_back(Slab& any_slab, std::byte* data) {
    auto& slab = static_cast<OwnSlab&>(any_slab);
    {
        const std::lock_guard lock{lock_};
        slab.among_open.unlink();
        sizes_.at(slab.block_bytes).open.push_back(slab);
        slab.free_blocks.push_back(data);
        if (!slab.is_idle()) return;
        idle_.push_back(slab);
        idle_bytes_ += slab.bytes;
        slab.expiry = slab.bytes >= least_expiring_bytes ? chunks_ + patience_ : never;
        next_expiry_.store(std::min(next_expiry_.load(std::memory_order_relaxed), slab.expiry),
                           std::memory_order_relaxed);
        if (idle_bytes_ <= limits_.max_idle_bytes) return;
    }
    trim(limits_.max_idle_bytes);
}

void Pool::trim(Index kept_bytes) {
    IdleList leaving;
    {
        const std::lock_guard lock{lock_};
        while (idle_bytes_ > kept_bytes) set_aside(idle_.front(), leaving, false);
    }
    release(leaving);
}

void Pool::expire() {
    IdleList leaving;
    {
        const std::lock_guard lock{lock_};
        if (++chunks_ < next_expiry_.load(std::memory_order_relaxed)) return;
        Index next_expiry = never;
        for (auto next = idle_.begin(); next != idle_.end();) {
            OwnSlab& slab = *next++;
            slab.expiry <= chunks_ ? set_aside(slab, leaving, true)
                                   : static_cast<void>(next_expiry = std::min(next_expiry, slab.expiry));
        }
        next_expiry_.store(next_expiry, std::memory_order_relaxed);
    }
    release(leaving);
}

/// Under the lock.
void Pool::set_aside(OwnSlab& idle_slab, IdleList& leaving, bool has_expired) {
    idle_slab.among_open.unlink();
    idle_slab.among_idle.unlink();
    leaving.push_back(idle_slab);
    idle_bytes_ -= idle_slab.bytes;
    total_bytes_ -= idle_slab.bytes;
    const auto size = sizes_.find(idle_slab.block_bytes);
    size->second.has_expired |= has_expired;
    if (--size->second.slabs == 0 && !has_expired) sizes_.erase(size);
}

void Pool::release(IdleList& leaving) {
    leaving.clear_and_dispose([this](OwnSlab* slab) { source_->release(*std::unique_ptr<OwnSlab>{slab}); });
}

}  // namespace tandem::detail
