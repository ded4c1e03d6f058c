#include "gpu/staging_stream.hpp"

#include "gpu/gpu_stream.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace tandem::detail::gpu {
namespace {

/// A core copies at about a tenth of the fastest links.
constexpr std::size_t most_threads = 12;
/// A smaller piece is mostly the latency of its calls.
constexpr Index least_piece_bytes = Index{512} << 10;
constexpr Index block_bytes = Index{4} << 20;

void copy_rows(std::byte* to, const std::byte* from, ByteRows rows) {
    for (Index row = 0; row < rows.count; ++row)
        std::memcpy(to + row * rows.to_pitch, from + row * rows.from_pitch, rows.bytes);
}

}  // namespace

Fence StagingStream::copy(void* to, const void* from, ByteRows rows, Timing* timing) {
    if (card_.fault) return next_fence();
    static const std::size_t threads = std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, most_threads);
    // Large pieces move half as fast again, so it is cut up only as far as threads would otherwise be idle.
    const auto earlier_copies = static_cast<Index>(in_flight());
    const Index wanted_pieces = std::max<Index>(static_cast<Index>(threads) - earlier_copies, 1);
    const Index most = std::clamp(rows.bytes * rows.count / wanted_pieces, least_piece_bytes, block_bytes);
    const Index rows_at_once = std::max<Index>(most / std::max<Index>(rows.bytes, 1), 1);
    std::vector<Piece> pieces;
    for (Index row = 0; row < rows.count; row += rows_at_once) {
        for (Index skipped = 0; skipped < rows.bytes; skipped += most) {
            pieces.push_back({static_cast<std::byte*>(to) + row * rows.to_pitch + skipped,
                              static_cast<const std::byte*>(from) + row * rows.from_pitch + skipped,
                              {std::min(most, rows.bytes - skipped), std::min(rows_at_once, rows.count - row),
                               rows.to_pitch, rows.from_pitch}});
        }
    }
    const std::lock_guard lock{mutex_};
    for (std::size_t helpers = idle_threads_; helpers < pieces.size() && threads_.size() < threads; ++helpers)
        threads_.emplace_back([this] { serve(); });
    const std::size_t count = pieces.size();
    copies_.push_back({std::move(pieces), count, std::exchange(awaited_, {}), timing});
    has_work_.notify_one();
    return next_fence();
}

void StagingStream::poll() {
    std::unique_lock lock{mutex_};
    for (; !copies_.empty() && copies_.front().open_pieces == 0; copies_.pop_front()) complete_through(completed() + 1);
    if (idle_threads_ > 0 && find_work() != nullptr) has_work_.notify_one();
    const auto awaits = [](const Copy& copy) { return !std::ranges::all_of(copy.after, &Fence::reached); };
    // A caller that blocks for this stream polls no other.
    const std::vector<Fence> none;
    const std::vector<Fence>& after = !copies_.empty() && awaits(copies_.front()) ? copies_.front().after : none;
    const Status status = status_;
    lock.unlock();
    for (const Fence fence : after) fence.stream->poll();
    card_.succeeded(status);
}

void StagingStream::stop() {
    {
        const std::lock_guard lock{mutex_};
        is_stopping_ = true;
    }
    has_work_.notify_all();
    for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

Fence StagingStream::launch(const Launch& /*launch*/, Timing* /*timing*/) {
    throw Error("a staging stream only copies");
}

Fence StagingStream::fill(void* /*to*/, std::byte /*value*/, ByteRows /*rows*/) {
    throw Error("a staging stream only copies");
}

StagingStream::Copy* StagingStream::find_work() {
    const auto found = std::ranges::find_if(copies_, [](const Copy& copy) {
        return !copy.pieces.empty() && std::ranges::all_of(copy.after, &Fence::reached);
    });
    return found != copies_.end() && status_ == success ? &*found : nullptr;
}

void StagingStream::serve() {
    Stage stage;
    for (std::unique_lock lock{mutex_}; !is_stopping_;) {
        Copy* const copy = find_work();
        if (copy == nullptr) {
            ++idle_threads_;
            has_work_.wait(lock);
            --idle_threads_;
            continue;
        }
        if (copy->start == 0) copy->start = now_seconds();
        const Piece piece = copy->pieces.back();
        copy->pieces.pop_back();
        if (idle_threads_ > 0 && find_work() != nullptr) has_work_.notify_one();
        lock.unlock();
        const Status status = move(piece, stage);
        lock.lock();
        if (status != success) status_ = status;
        if (status == success && --copy->open_pieces == 0 && copy->timing != nullptr)
            *copy->timing = {copy->timing->wants_start, copy->start, now_seconds() - copy->start};
    }
    const CurrentDevice current{card_.number};
    if (!current) static_cast<void>(std::tuple{stage.stream.release(), stage.event.release(), stage.block.release()});
    stage = {};
}

void StagingStream::FreeBlock::operator()(void* block) const {
    ignore(TANDEM_GPU_API(HostUnregister)(block));
    std::free(block);
}

Status StagingStream::Stage::open() {
    StreamHandle new_stream = nullptr;
    EventHandle new_event = nullptr;
    constexpr unsigned sleeping = TANDEM_GPU_API(EventBlockingSync) | TANDEM_GPU_API(EventDisableTiming);
    Status status = TANDEM_GPU_API(StreamCreateWithFlags)(&new_stream, TANDEM_GPU_API(StreamNonBlocking));
    stream.reset(new_stream);
    if (status == success) status = TANDEM_GPU_API(EventCreateWithFlags)(&new_event, sleeping);
    event.reset(new_event);
    if (status != success) return status;
    // The driver's own pinned memory takes ten times as long to make as huge pages do, and holds up its other calls.
    block.reset(std::aligned_alloc(block_bytes, block_bytes));
    if (!block) return TANDEM_GPU_API(ErrorMemoryAllocation);
    madvise(block.get(), block_bytes, MADV_HUGEPAGE);
    std::memset(block.get(), 0, block_bytes);
    return TANDEM_GPU_API(HostRegister)(block.get(), block_bytes, TANDEM_GPU_API(HostRegisterDefault));
}

Status StagingStream::move(const Piece& piece, Stage& stage) const {
    const CurrentDevice current{card_.number};
    if (!current) return TANDEM_GPU_API(ErrorUnknown);
    if (const Status status = stage.block ? success : stage.open(); status != success) return status;
    auto* const block = static_cast<std::byte*>(stage.block.get());
    const auto [bytes, count, to_pitch, from_pitch] = piece.rows;
    const ByteRows packing{bytes, count, bytes, from_pitch};
    const ByteRows unpacking{bytes, count, to_pitch, bytes};
    if (!to_host_) copy_rows(block, piece.from, packing);
    Status status = to_host_ ? enqueue_copy(block, piece.from, packing, stage.stream.get())
                             : enqueue_copy(piece.to, block, unpacking, stage.stream.get());
    if (status == success) status = TANDEM_GPU_API(EventRecord)(stage.event.get(), stage.stream.get());
    if (status == success) status = TANDEM_GPU_API(EventSynchronize)(stage.event.get());
    if (to_host_ && status == success) copy_rows(piece.to, block, unpacking);
    return status;
}

}  // namespace tandem::detail::gpu
