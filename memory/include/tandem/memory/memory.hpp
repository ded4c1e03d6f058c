#pragma once

#include <tandem/memory/allocator.hpp>
#include <tandem/memory/storage.hpp>
#include <tandem/memory/transfer_log.hpp>

#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

namespace tandem::detail {

/// Where a chunk runs. On the CPU there are no streams.
struct Site {
    DeviceId device = cpu_device;
    Stream* kernel_stream = nullptr;
    Stream* upload_stream = nullptr;
};

/// Keeps the copies of all buffers coherent. One thread at a time, and no call waits for a device.
///
/// It books an accelerator's operation when that is issued, and remembers it as an activity until it has completed.
/// Later operations on the same device are put behind it by stream and event; anyone else is told to come back later.
/// Work on the CPU is booked when it ends, and holds back the copies that conflict with it until then.
class Memory {
public:
    void add(Accelerator& device);
    Allocator& allocator() { return allocator_; }
    const Allocator& allocator() const { return allocator_; }
    TransferLog& transfers() { return transfers_; }

    /// Makes `uses` valid for work that is issued at `site` right after this call, and sets their addresses. False if
    /// data must first reach the host: the copies are then on their way, and the call is to be repeated once a device
    /// has made progress. It evicts what was used longest ago to make room; a use that does not fit even
    /// then is served zero-copy. Throws Error.
    bool acquire(std::span<Use> uses, const Site& site);

    /// Books the work that `acquire` prepared: what it writes is now valid there alone. Without a fence, the caller
    /// keeps all else away from those bytes while it uses them.
    void commit(std::span<const Use> uses, Fence fence);

    /// In place of `commit`, these two span a chunk on the CPU. If it gives work back, the caller shrinks the uses.
    void begin_on_cpu(std::span<Use> uses);
    void end_on_cpu(std::span<const Use> uses);

    /// Ends the downloads into staged storages that have arrived. It must follow each poll of an accelerator.
    void deliver_staged();

    /// Starts to copy to `space` all that has a value and that the CPU is not writing. False if some of it has to wait
    /// for other copies, and the call is to be repeated. These two throw Error.
    bool restore(Storage& storage, Space space);
    /// The same for the host and every storage.
    void restore_all();

    /// Starts to copy `bytes` of a committed use to the host, on `stream`. Returns the fence, if there was anything to
    /// do.
    Fence write_back(const Use& use, Range bytes, Stream& stream);

    /// Starts to copy to `device` what it lacks of `bytes`, if the host has that and the device has room to spare.
    void prefetch(Storage& storage, Range bytes, DeviceId device);

    /// Makes the caller's memory in `space` the valid copy of a new storage.
    void borrow(Storage& storage, void* memory, Space space);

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
    /// Gives `to` the contents of `from`, a list of the same placement, which becomes empty.
    void move(Storage& from, Storage& to);

private:
    struct Run {
        Range bytes;
        /// Empty if the bytes are zero.
        DeviceSet sources;
    };

    struct StagedDownload {
        Block block;
        std::span<std::byte> target;
        Fence fence;
    };

    bool claim_windows(std::span<Use> uses, DeviceId device);
    bool make_valid(std::span<Use> uses, const Site& site);

    /// The runs of `use` that are not valid in its space. Valid until the next call.
    const std::vector<Run>& missing_runs(const Use& use);

    enum class Room { made, soon, none };

    Room reserve_window(Storage& storage, Range bytes, const Site& site, bool may_evict);
    /// For a storage whose own pages the device cannot reach, when it has no room.
    void place_window_on_host(Storage& storage, Range bytes, const Site& site);
    Range window_range_for(const Storage& storage, Range bytes, DeviceId device) const;
    void replace_windows(Storage& storage, Window merged, Stream& stream);
    bool can_evict(const Storage& storage, const Window& window) const;
    bool evict_oldest(DeviceId device, const Storage* only_of, Range only_within);

    bool bring_to_host(const Use& use, DeviceId device);
    std::optional<Fence> download(Storage& storage, Range bytes, Stream& stream);
    Stream& stream_of(DeviceId device, std::size_t stream) const {
        return *allocator_.device(device).streams()[stream];
    }
    void serve_from_host(Use& use, const Site& site);
    void serve_from_device(Use& use, const Site& site);
    void pin_borrowed(Storage& storage, DeviceId device);
    Fence copy(Storage& storage, Range bytes, const Window& window, Direction direction, Stream& stream);
    Fence copy_staged(Stream& stream, Direction direction, std::span<std::byte> on_host, std::byte* on_device);
    void book_write(const Use& use);
    void poison_stale_copies(const Use& use);
    std::byte* host_pages(Storage& storage);
    void retire(Storage& storage, Window window);

    Allocator allocator_;
    TransferLog transfers_;
    std::vector<StagedDownload> staged_downloads_;
    DeviceSet emulated_;
    std::uint64_t acquisitions_ = 0;
    /// The storages that have had a window, which a device's loss may affect.
    std::unordered_set<Storage*> mirrored_;
    std::vector<Run> runs_;
};

}  // namespace tandem::detail
