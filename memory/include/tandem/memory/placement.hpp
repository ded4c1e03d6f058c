#pragma once

namespace tandem {

/// How a buffer is served to devices that have memory of their own.
enum class Placement {
    /// Mirrored on a discrete device, zero-copy on an integrated one.
    automatic,
    /// Each device holds a copy of the regions that it needs.
    mirrored,
    /// Devices reach the host's pages over their link. Every device sees the same addresses, so the buffer may hold
    /// pointers into zero-copy buffers.
    zero_copy,
};

/// What a task does with its footprint.
enum class AccessMode {
    read,
    /// Overwrites all of it, so the old values are not fetched.
    write,
    update,
    /// Adds elements to a list.
    append,
};

}  // namespace tandem
