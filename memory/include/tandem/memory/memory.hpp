#pragma once

#include <tandem/memory/allocator.hpp>
#include <tandem/memory/storage.hpp>

#include <span>
#include <unordered_set>
#include <vector>

namespace tandem::detail {

/// The bytes of one buffer that a chunk needs.
struct Use {
    Storage* storage;
    Range bytes;
    /// Not `append`.
    AccessMode mode;
    /// `Memory::acquire` sets these two: where the bytes are served from, and the address of the first.
    Space space = host_space;
    std::byte* address = nullptr;
};

/// Where a chunk runs. On the CPU there are no streams.
struct Site {
    DeviceId device = cpu_device;
    Stream* kernel_stream = nullptr;
    Stream* upload_stream = nullptr;
};

/// Keeps the copies of all buffers coherent. One thread at a time, and no call waits for a device.
///
/// It books an operation when that is issued, and remembers it as an activity until it has completed. Later operations
/// on the same device are put behind it by stream and event; anyone else is told to come back later. Work on the CPU
/// leaves no activity, so the caller must let it finish before it starts what conflicts with it.
class Memory {
public:
    void add(Accelerator& device);
    Allocator& allocator() { return allocator_; }

    /// Makes `uses` valid for work that is issued at `site` right after this call, and sets their addresses. False if
    /// data must first reach the host: the copies are then on their way, and the call is to be repeated once a device
    /// has made progress. A use that does not fit on the device is served zero-copy. Throws Error.
    bool acquire(std::span<Use> uses, const Site& site);

    /// Books the work that `acquire` prepared: what it writes is now valid there alone. The CPU has no fence.
    void commit(std::span<const Use> uses, Fence fence);

    /// Where `device` is served `storage` from, if it has room.
    Space home_of(const Storage& storage, DeviceId device) const;

    /// Forgets all that a faulted device held. Bytes that it alone held are marked with `failure`.
    void lose(DeviceId device, const SharedFailure& failure);

    /// Makes the storage empty. Its host pages stay, for a list that is about to be filled again.
    void clear(Storage& storage);
    /// Gives back all of its memory. Call it before destroying a storage.
    void release(Storage& storage);

    /// These two make the storage longer: by a copy of host memory, and by a block that `writer` fills on a device.
    void append(Storage& storage, std::span<const std::byte> bytes);
    void append(Storage& storage, Block block, Index bytes, Fence writer);
    void truncate(Storage& storage, Index bytes);

private:
    struct Run {
        Range bytes;
        DeviceSet holders;
    };

    /// The runs of `use` that are not valid in its space. Valid until the next call.
    const std::vector<Run>& missing_runs(const Use& use);

    bool reserve_window(Storage& storage, Range bytes, const Site& site);
    bool bring_to_host(const Use& use, DeviceId device);
    bool download(Storage& storage, Range bytes, DeviceId from);
    void serve_from_host(Use& use, const Site& site);
    void serve_from_device(Use& use, const Site& site);
    void poison_stale_copies(const Use& use);
    std::byte* host_pages(Storage& storage);
    void retire(Storage& storage, Window window);

    Allocator allocator_;
    DeviceSet emulated_;
    /// The storages that have had a window, which a device's loss may affect.
    std::unordered_set<Storage*> mirrored_;
    std::vector<Run> runs_;
};

}  // namespace tandem::detail
