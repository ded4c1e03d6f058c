#pragma once

#include <tandem/memory/placement.hpp>
#include <tandem/queues/region.hpp>
#include <tandem/runtime/box_access.hpp>
#include <tandem/runtime/host_access.hpp>

#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

namespace tandem {

class Queue;
class Runtime;

namespace detail {

struct BufferState;

/// What Buffer and AppendList have in common, without the element type.
class BufferHandle {
public:
    BufferHandle() = default;
    BufferHandle(Runtime& runtime, const Layout& layout, Index element_bytes, Placement placement, bool is_list);
    BufferHandle(const Queue& queue, Shape shape, Index element_bytes);

    BufferHandle(BufferHandle&&) noexcept = default;
    BufferHandle& operator=(BufferHandle other) noexcept {
        state_.swap(other.state_);
        return *this;
    }
    /// Gives wrapped memory back.
    ~BufferHandle();

    /// Before any other use.
    void wrap(const void* memory, DeviceId device);

    /// Throws UsageError if this handle is empty or was moved from.
    const std::shared_ptr<BufferState>& state() const;
    Shape shape() const;

    const Layout& layout() const;
    /// Without `elements`, all of them.
    HostTurn take_turn(AccessMode mode, const std::optional<Region>& elements = {}) const;
    HostTurn lend_to(DeviceId device) const;
    void set_name(std::string_view name) const;
    void fill(Runtime& runtime, const void* element) const;
    void clear_list() const;
    /// Before any other use.
    void seed_list(std::span<const std::byte> elements) const;
    GridSource* grid_source() const;

private:
    std::shared_ptr<BufferState> state_;
};

/// What a buffer or a list can hold: something that can be moved between devices as bytes.
template <class T>
concept Element = std::is_trivially_copyable_v<T> && !std::is_const_v<T> && alignof(T) <= 256;

}  // namespace detail

/// The elements from one row of a wrapped matrix to the next: its leading dimension.
struct Pitch {
    Index elements;
};

/// An array in 1 to 3 dimensions that every device can use. Tandem tracks where each part is valid and moves what a
/// task needs. Destroying it does not wait: the memory lives until the work that uses it has completed.
/// Any thread may call any member. `T` is trivially copyable, and aligned to 256 at most; with a const `T` the buffer
/// can only be read.
template <class T>
requires detail::Element<std::remove_const_t<T>>
class Buffer {
public:
    /// Holds nothing, and can only be assigned to.
    Buffer() = default;

    /// All bytes are zero. No memory is taken anywhere until it is used there.
    /// Throws UsageError for a negative or overflowing shape.
    Buffer(Runtime& runtime, Shape shape, Placement placement = Placement::automatic)
        : handle_(runtime, {shape}, sizeof(T), placement, false) {}

    /// The same in the runtime of `queue`, for the temporary data of code that is given only a queue.
    Buffer(const Queue& queue, Shape shape) : handle_(queue, shape, sizeof(T)) {}

    /// Every element is `value`, in host memory.
    Buffer(Runtime& runtime, Shape shape, const T& value, Placement placement = Placement::automatic)
        : Buffer(runtime, shape, placement) {
        handle_.fill(runtime, &value);
    }

    /// A copy of `values`, in host memory.
    Buffer(Runtime& runtime, std::span<const T> values, Placement placement = Placement::automatic)
        : Buffer(runtime, static_cast<Index>(values.size()), placement) {
        if (!values.empty())
            std::memcpy(handle_.take_turn(AccessMode::overwrite).data(), values.data(), values.size_bytes());
    }

    /// Borrows the caller's host memory, which holds the first values. Until the buffer is destroyed, touch that memory
    /// only under `read` or `write`. Destroying this buffer does wait, and leaves the last values there.
    /// Wraps of the same memory can only be read: the wrap or the write that breaks this throws UsageError.
    static Buffer wrap(Runtime& runtime, T* memory, Shape shape, Placement placement = Placement::automatic) {
        Buffer buffer{runtime, shape, placement};
        buffer.handle_.wrap(memory, cpu_device);
        return buffer;
    }

    static Buffer wrap(Runtime& runtime, std::span<T> memory, Placement placement = Placement::automatic) {
        return wrap(runtime, memory.data(), static_cast<Index>(memory.size()), placement);
    }

    /// The same for rows that lie `pitch` elements apart, as in a part of a larger matrix. What lies between them is
    /// never touched, so the host reaches such a buffer by boxes.
    static Buffer wrap(Runtime& runtime, T* memory, Shape shape, Pitch pitch,
                       Placement placement = Placement::automatic) {
        Buffer buffer;
        buffer.handle_ = {runtime, {shape, pitch.elements}, sizeof(T), placement, false};
        buffer.handle_.wrap(memory, cpu_device);
        return buffer;
    }
    /// The same for memory on an accelerator, which the caller's own work must have finished writing. Touch it only
    /// under `lend_to(device)`.
    static Buffer wrap(Runtime& runtime, T* memory, Shape shape, DeviceId device) {
        Buffer buffer{runtime, shape, Placement::mirrored};
        buffer.handle_.wrap(memory, device);
        return buffer;
    }

    Buffer(Buffer&&) noexcept = default;
    Buffer& operator=(Buffer&&) noexcept = default;

    Shape shape() const { return handle_.shape(); }
    Index size() const { return shape().size(); }

    /// `read` and `write` wait for the earlier work that they conflict with, and give the current values. They throw
    /// Error, with the cause, if a failed task left any of them unwritten.
    HostAccess<const T> read() const { return access<const T>(AccessMode::read, {}); }
    HostAccess<const T> read(Range elements) const { return access<const T>(AccessMode::read, elements); }
    BoxAccess<const T> read(const Box& box) const { return box_access<const T>(AccessMode::read, box); }
    HostAccess<T> write() requires detail::Element<T> { return access<T>(AccessMode::update, {}); }
    HostAccess<T> write(Range elements) requires detail::Element<T> { return access<T>(AccessMode::update, elements); }
    BoxAccess<T> write(const Box& box) requires detail::Element<T> { return box_access<T>(AccessMode::update, box); }
    /// As `write`, for a caller that sets every element: nothing is fetched, and an earlier failure does not matter.
    HostAccess<T> overwrite() requires detail::Element<T> { return access<T>(AccessMode::overwrite, {}); }
    HostAccess<T> overwrite(Range elements) requires detail::Element<T> {
        return access<T>(AccessMode::overwrite, elements);
    }
    BoxAccess<T> overwrite(const Box& box) requires detail::Element<T> {
        return box_access<T>(AccessMode::overwrite, box);
    }

    /// As `write`, but the values are in the memory of `device`, for the caller's own GPU code. That code must have
    /// finished before the access ends.
    DeviceAccess<T> lend_to(DeviceId device) requires detail::Element<T> {
        return DeviceAccess<T>{handle_.lend_to(device)};
    }

    /// What a failed footprint check calls this buffer.
    void set_name(std::string_view name) { handle_.set_name(name); }

    /// For Tandem's own classes.
    const detail::BufferHandle& handle() const { return handle_; }

private:
    template <class Exposed>
    HostAccess<Exposed> access(AccessMode mode, const std::optional<detail::Region>& elements) const {
        return HostAccess<Exposed>{handle_.take_turn(mode, elements)};
    }
    template <class Exposed>
    BoxAccess<Exposed> box_access(AccessMode mode, const Box& box) const {
        return {handle_.take_turn(mode, box), box, handle_.layout()};
    }

    detail::BufferHandle handle_;
};

}  // namespace tandem
