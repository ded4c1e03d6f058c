#include "calls.hpp"

#include <algorithm>
#include <new>

namespace tandem::c {
namespace {

thread_local std::string last_message;

tandem_status failure(tandem_status status, const char* message) noexcept {
    try {
        last_message = message;
    } catch (const std::bad_alloc&) {
        last_message.assign(message, last_message.capacity());  // It is longer than that, and this takes no memory.
    }
    return status;
}

}  // namespace

tandem_status status_of_exception() noexcept {
    try {
        throw;
    } catch (const UsageError& error) {
        return failure(TANDEM_USAGE_ERROR, error.what());
    } catch (const Cancelled& error) {
        return failure(TANDEM_CANCELLED, error.what());
    } catch (const std::bad_alloc&) {
        return failure(TANDEM_OUT_OF_MEMORY, "out of memory");
    } catch (const std::exception& error) {
        return failure(TANDEM_FAILED, error.what());
    } catch (...) {
        return failure(TANDEM_FAILED, "a task threw something that is no std::exception");
    }
}

Shape shape_of(int dimensions, const std::int64_t* extents) {
    if (dimensions < 1 || dimensions > 3)
        throw UsageError("there must be 1 to 3 dimensions, not " + std::to_string(dimensions));
    Shape shape;
    shape.dimensions = dimensions;
    std::copy_n(&required(extents, "extents"), dimensions, shape.extents);
    return shape;
}

AccessMode access_mode_of(int mode) {
    switch (mode) {
        case TANDEM_READS: return AccessMode::read;
        case TANDEM_WRITES: return AccessMode::write;
        case TANDEM_OVERWRITES: return AccessMode::overwrite;
        case TANDEM_UPDATES: return AccessMode::update;
        case TANDEM_SUM:
        case TANDEM_MINIMUM:
        case TANDEM_MAXIMUM: return AccessMode::reduce;
        default: throw UsageError(std::to_string(mode) + " is no tandem_mode");
    }
}

}  // namespace tandem::c

const char* tandem_message() {
    return tandem::c::last_message.c_str();
}
