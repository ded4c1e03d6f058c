#pragma once

#include <tandem/queues/error.hpp>
#include <tandem/queues/range.hpp>

#include <cstddef>
#include <map>

namespace tandem::detail {

/// The runs of host memory that are pinned. A driver pins a byte only once, so users within one run share its pin, and
/// the last of them ends it. One thread at a time.
class Pins {
public:
    bool cover(const void* address, Index bytes) const {
        const auto pin = find(pins_, address);
        return pin != pins_.end() && as_bytes(address) + bytes <= pin->second.end;
    }

    /// Adds a user to the pin that covers the bytes. False if none touches them. Throws Error if one covers only some.
    bool share(const void* address, Index bytes) {
        if (cover(address, bytes)) return ++find(pins_, address)->second.users > 0;
        const auto next = pins_.lower_bound(as_bytes(address));
        if (find(pins_, address) != pins_.end() || (next != pins_.end() && next->first < as_bytes(address) + bytes))
            throw Error("could not pin host memory: a part of it is pinned for another buffer");
        return false;
    }

    void add(const void* address, Index bytes) { pins_.emplace(as_bytes(address), Pin{as_bytes(address) + bytes, 1}); }

    /// Takes a user from the pin at `address`, if there is one. Gives the start of the pin if that was its last.
    const void* leave(const void* address) {
        const auto pin = find(pins_, address);
        return pin != pins_.end() && --pin->second.users == 0 ? pins_.extract(pin).key() : nullptr;
    }

private:
    struct Pin {
        const std::byte* end;
        int users;
    };

    static const std::byte* as_bytes(const void* address) { return static_cast<const std::byte*>(address); }

    template <class Map>
    static auto find(Map& pins, const void* address) -> decltype(pins.end()) {
        const auto after = pins.upper_bound(as_bytes(address));
        return after != pins.begin() && as_bytes(address) < std::prev(after)->second.end ? std::prev(after)
                                                                                         : pins.end();
    }

    std::map<const std::byte*, Pin> pins_;
};

}  // namespace tandem::detail
