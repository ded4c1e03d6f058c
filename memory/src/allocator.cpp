#include <tandem/memory/allocator.hpp>
#include <tandem/memory/storage.hpp>
#include <tandem/queues/error.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <string>

namespace tandem::detail {
namespace {

constexpr Index megabyte = Index{1} << 20;
constexpr Pool::Limits host_limits{.slab_bytes = 1 * megabyte, .max_idle_bytes = 256 * megabyte};
constexpr Index gpu_slab_bytes = 2 * megabyte;
/// The part of a GPU's memory that may sit unused in the pool.
constexpr Index gpu_idle_divisor = 16;
constexpr Index huge_page_bytes = 2 * megabyte;

}  // namespace

class Allocator::HostSource final : public Pool::Source {
public:
    explicit HostSource(const Allocator& allocator) : allocator_(allocator) {}

    void* allocate(Index bytes) override {
        void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED) return nullptr;
        // Only advice: huge pages make the first touch, and pinning, several times faster.
        if (bytes >= huge_page_bytes) madvise(pages, bytes, MADV_HUGEPAGE);
        return pages;
    }

    void release(Slab& slab) override {
        allocator_.unpin(slab);
        munmap(slab.data, slab.bytes);
    }

private:
    const Allocator& allocator_;
};

class Allocator::DeviceSource final : public Pool::Source {
public:
    explicit DeviceSource(Accelerator& device) : device_(device) {}

    void* allocate(Index bytes) override { return device_.allocate(bytes); }
    void release(Slab& slab) override { device_.release(slab.data, slab.bytes); }

private:
    Accelerator& device_;
};

class Allocator::ManagedSource final : public Pool::Source {
public:
    explicit ManagedSource(Accelerator& device) : device_(device) {}

    void* allocate(Index bytes) override { return device_.allocate_managed(bytes); }
    void release(Slab& slab) override { device_.release(slab.data, 0); }

private:
    Accelerator& device_;
};

Allocator::Allocator() : host_pool_(std::make_unique<HostSource>(*this), host_limits) {}

void Allocator::add(Accelerator& device) {
    devices_[device.id()] = &device;
    // The emulated device keeps no pool, so that each allocation is new, poisoned and no larger than it must be.
    Pool::Limits limits{0, 0};
    if (device.info().kind == DeviceKind::gpu) {
        gpus_.insert(device.id());
        if (device.info().has_managed_memory && !managed_pool_) {
            managed_pool_.emplace(std::make_unique<ManagedSource>(device), host_limits);
        }
        limits = {gpu_slab_bytes, device.info().memory_bytes / gpu_idle_divisor};
    }
    device_pools_[device.id()].emplace(std::make_unique<DeviceSource>(device), limits);
}

Block Allocator::on_host(Index bytes) {
    Block block = host_pool_.allocate(bytes);
    if (!block) throw Error("out of host memory: could not allocate " + std::to_string(bytes) + " bytes");
    return block;
}

Block Allocator::managed(Index bytes) {
    if (!managed_pool_) return on_host(bytes);
    Block block = managed_pool_->allocate(bytes);
    if (!block) throw Error("out of managed memory: could not allocate " + std::to_string(bytes) + " bytes");
    std::memset(block.data(), 0, bytes);  // As fresh host pages are.
    return block;
}

void Allocator::pin(const Block& block, DeviceId device) {
    Slab& slab = block.slab();
    if (!(slab.pinned_by & (gpus_.contains(device) ? gpus_ : DeviceSet{device})).empty()) return;
    devices_[device]->pin(slab.data, slab.bytes);
    slab.pinned_by.insert(device);
}

Block Allocator::pinned(Index bytes, DeviceId device) {
    Block block = on_host(bytes);
    pin(block, device);
    return block;
}

void Allocator::unpin(Slab& slab) const {
    for (const DeviceId id : slab.pinned_by) device(id).unpin(slab.data);
    slab.pinned_by = {};
}

void Allocator::retire(Block block, DeviceId space, std::vector<Fence> users) {
    if (block && !users.empty()) retired_.push_back({std::move(block), space, std::move(users)});
}

Index Allocator::retired_bytes(DeviceId space) const {
    Index bytes = 0;
    for (const Retired& retired : retired_) bytes += retired.space == space ? retired.block.bytes() : 0;
    return bytes;
}

void Allocator::collect() {
    std::erase_if(retired_, [](const Retired& retired) { return std::ranges::all_of(retired.users, is_over); });
}

}  // namespace tandem::detail
