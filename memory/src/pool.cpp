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
    for (Slab& slab : slabs_) source_->release(slab);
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
    if (const auto sized = free_blocks_.find(block_bytes); sized != free_blocks_.end() && !sized->second.empty()) {
        const auto [slab, data] = sized->second.back();
        sized->second.pop_back();
        if (slab->used_blocks++ == 0) idle_bytes_ -= slab->bytes;
        return {this, *slab, data, false};
    }
    if (expired_sizes_.erase(block_bytes) > 0 && patience_ <= chunks_) patience_ *= patience_growth;
    Slab* slab = add_slab(block_bytes);
    if (slab == nullptr && idle_bytes_ > 0) {
        trim(0);
        slab = add_slab(block_bytes);
    }
    return slab != nullptr ? Block{this, *slab, slab->data, true} : Block{};
}

/// With its first block in use.
Slab* Pool::add_slab(Index block_bytes) {
    const Index bytes = block_bytes <= limits_.slab_bytes / least_blocks_per_slab ? limits_.slab_bytes : block_bytes;
    auto* data = static_cast<std::byte*>(source_->allocate(bytes));
    if (data == nullptr) return nullptr;
    Slab& slab = slabs_.emplace_back(Slab{data, bytes, block_bytes, 1});
    total_bytes_ += bytes;
    for (Index offset = bytes - block_bytes; offset > 0; offset -= block_bytes) {
        free_blocks_[block_bytes].push_back({&slab, data + offset});
    }
    return &slab;
}

void Pool::take_back(Slab& slab, std::byte* data) {
    free_blocks_[slab.block_bytes].push_back({&slab, data});
    if (--slab.used_blocks == 0) idle_bytes_ += slab.bytes;
    if (slab.bytes >= least_expiring_bytes) {
        slab.expiry = chunks_ + patience_;
        next_expiry_ = std::min(next_expiry_, slab.expiry);
    }
    trim(limits_.max_idle_bytes);
}

void Pool::trim(Index kept_bytes) {
    for (auto slab = slabs_.begin(); idle_bytes_ > kept_bytes;)
        slab = slab->used_blocks > 0 ? std::next(slab) : release(slab);
}

void Pool::expire() {
    next_expiry_ = never;
    for (auto slab = slabs_.begin(); slab != slabs_.end();) {
        const Index expiry = slab->used_blocks == 0 && slab->bytes >= least_expiring_bytes ? slab->expiry : never;
        if (expiry > chunks_) {
            next_expiry_ = std::min(next_expiry_, expiry);
            ++slab;
        } else {
            expired_sizes_.insert(slab->block_bytes);
            slab = release(slab);
        }
    }
}

std::list<Slab>::iterator Pool::release(std::list<Slab>::iterator idle_slab) {
    const auto sized = free_blocks_.find(idle_slab->block_bytes);
    std::erase_if(sized->second, [&](const FreeBlock& block) { return block.slab == &*idle_slab; });
    if (sized->second.empty()) free_blocks_.erase(sized);
    idle_bytes_ -= idle_slab->bytes;
    total_bytes_ -= idle_slab->bytes;
    source_->release(*idle_slab);
    return slabs_.erase(idle_slab);
}

}  // namespace tandem::detail
