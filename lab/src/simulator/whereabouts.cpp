#include "simulator/whereabouts.hpp"

#include <algorithm>
#include <cmath>

namespace tandem::lab {
namespace {

std::shared_ptr<const Activity> start_copy(Activity::Kind kind, DeviceId device, Index size, Activities after,
                                           Hardware& hardware, std::optional<Bound> relief) {
    const Gpu& gpu = hardware.gpu(device);
    const double bytes = relief == Bound::link ? 0 : static_cast<double>(size);
    // On one chip, a copy both reads and writes the host's memory.
    return hardware.start(
        {.kind = kind,
         .device = device,
         .demand = {0, bytes / (gpu.link_gb_per_second.number * 1e9), bytes * (gpu.integrated ? 2 : 1)},
         .after = std::move(after),
         .latency_seconds = relief == Bound::overhead ? 0 : gpu.copy_latency_us.number * 1e-6});
}

}  // namespace

Range footprint_of(const Workload::Access& access, double first, double last) {
    if (!access.follows_chunk) return access.bytes;
    const auto at = [&](double part) {
        return access.bytes.first + std::llround(part * static_cast<double>(access.bytes.size()));
    };
    return Range{at(first) - access.halo_bytes, at(last) + access.halo_bytes}.intersection(access.bytes);
}

DeviceId Whereabouts::home(const Workload::Access& access, DeviceId device, const Hardware& hardware) const {
    if (device == cpu_device || placement == Placement::mirrored) return device;
    if (placement != Placement::automatic || hardware.gpu(device).integrated) return cpu_device;
    const bool is_touched_once = access.follows_chunk && access.halo_bytes == 0;
    return is_touched_once && reuse.suits_zero_copy(bytes, access.mode != AccessMode::read) ? cpu_device : device;
}

detail::Operand Whereabouts::operand(const Workload::Access& access) const {
    return {.reuse = reuse,
            .queued_kernels = queued_kernels,
            .element_bytes = 1,
            .elements = access.bytes,
            .reads = fetches_values(access),
            .writes = access.mode != AccessMode::read,
            .follows_chunk = access.follows_chunk,
            .separates_chunks = access.follows_chunk && access.halo_bytes == 0};
}

// Bytes that nobody holds were written before the recording began, by the host.
Index Whereabouts::missing_bytes(Range range, DeviceId memory) const {
    Index missing = 0;
    holders_.visit(range, [&](Range run, DeviceSet holders) {
        if (holders.empty() ? memory != cpu_device : !holders.contains(memory)) missing += run.size();
    });
    return missing;
}

void Whereabouts::fetch(Range range, DeviceId memory, Hardware& hardware, std::optional<Bound> relief,
                        Activities& awaited) {
    const Index missing = missing_bytes(range, memory);
    holders_.update(range, [&](Range run, DeviceSet& holders) {
        if (!holders.empty() && !holders.contains(memory) && !holders.contains(cpu_device)) {
            const DeviceId from = *holders.begin();
            downloads_[from] = start_copy(Activity::Kind::download, from, run.size(), {}, hardware, relief);
        }
        if (holders.empty() || !holders.contains(memory)) holders.insert(cpu_device);
        holders.insert(memory);
    });
    Activities arrivals;
    for (const auto& [from, download] : downloads_) {
        if (from != memory) arrivals.push_back(download);
    }
    if (memory == cpu_device) return static_cast<void>(awaited.insert(awaited.end(), arrivals.begin(), arrivals.end()));
    if (missing > 0) uploads_[memory] = start_copy(Activity::Kind::upload, memory, missing, arrivals, hardware, relief);
    if (uploads_.contains(memory)) awaited.push_back(uploads_[memory]);
}

std::shared_ptr<const Activity> Whereabouts::send_back(Range range, const std::shared_ptr<const Activity>& writer,
                                                       Hardware& hardware, std::optional<Bound> relief) {
    return downloads_[writer->device] =
               start_copy(Activity::Kind::download, writer->device, range.size(), {writer}, hardware, relief);
}

void Whereabouts::note_written(Range range, DeviceId memory, Range sent_back) {
    holders_.assign(range, {memory});
    holders_.assign(sent_back, {memory, cpu_device});
}

}  // namespace tandem::lab
