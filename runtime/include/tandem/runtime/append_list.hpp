#pragma once

#include <tandem/runtime/buffer.hpp>

namespace tandem {

/// A list that kernels add to with `appends`, and that later work reads as it would a buffer. `Grid{list}` has one item
/// for each element. Any thread may call any member. `T` is as for a Buffer.
///
/// The list never drops an element. If a device runs out of room, it gets more, its `updates` are undone, and its
/// chunk runs again.
template <detail::Element T>
class AppendList {
public:
    /// Holds nothing, and can only be assigned to.
    AppendList() = default;

    /// An empty list. A zero-copy list is filled straight into host memory, which suits one that the CPU reads next.
    explicit AppendList(Runtime& runtime, Placement placement = Placement::automatic)
        : handle_(runtime, {}, sizeof(T), placement, true) {}

    /// A list that starts with a copy of `elements`.
    AppendList(Runtime& runtime, std::span<const T> elements, Placement placement = Placement::automatic)
        : AppendList(runtime, placement) {
        handle_.seed_list(std::as_bytes(elements));
    }

    AppendList(AppendList&&) noexcept = default;
    AppendList& operator=(AppendList&&) noexcept = default;

    /// Empties the list for all work that is submitted from now on. It does not wait.
    void clear() { handle_.clear_list(); }

    /// Waits for the work that appends. Throws Error, with the cause, if that failed.
    Index size() const { return handle_.shape().size(); }

    /// Waits and throws as `size` does.
    HostAccess<const T> read() const { return HostAccess<const T>{handle_.take_turn(AccessMode::read)}; }

    /// For Tandem's own classes.
    const detail::BufferHandle& handle() const { return handle_; }
    detail::GridSource* grid_source() const { return handle_.grid_source(); }

private:
    detail::BufferHandle handle_;
};

}  // namespace tandem
