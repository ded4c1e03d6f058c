#include "calls.hpp"
#include "handles.hpp"

#include <memory>

namespace tandem::c {
namespace {

detail::ElementType element_type_of(int type) {
    using enum detail::ElementType::Kind;
    if (type >= TANDEM_INT8 && type <= TANDEM_INT64) return {integer, 1 << (type - TANDEM_INT8)};
    if (type >= TANDEM_UINT8 && type <= TANDEM_UINT64) return {natural, 1 << (type - TANDEM_UINT8)};
    if (type == TANDEM_FLOAT || type == TANDEM_DOUBLE) return {floating, 4 << (type - TANDEM_FLOAT)};
    throw UsageError(std::to_string(type) + " is no tandem_type");
}

std::unique_ptr<tandem_buffer> make_buffer(tandem_runtime* runtime, int type, Shape shape) {
    const detail::ElementType element = element_type_of(type);
    return std::make_unique<tandem_buffer>(
        element, detail::BufferHandle{
                     required(runtime, "runtime").runtime, {shape}, element.bytes, Placement::automatic, false});
}

}  // namespace
}  // namespace tandem::c

using namespace tandem::c;

tandem_status tandem_buffer_create(tandem_runtime* runtime, tandem_type type, int dimensions, const int64_t* extents,
                                   tandem_buffer** buffer) {
    return guarded([&] {
        tandem_buffer*& result = required(buffer, "buffer");
        result = make_buffer(runtime, type, shape_of(dimensions, extents)).release();
    });
}

tandem_status tandem_buffer_wrap(tandem_runtime* runtime, tandem_type type, int dimensions, const int64_t* extents,
                                 void* memory, tandem_buffer** buffer) {
    return guarded([&] {
        tandem_buffer*& result = required(buffer, "buffer");
        std::unique_ptr made = make_buffer(runtime, type, shape_of(dimensions, extents));
        made->handle.wrap(memory, tandem::cpu_device);
        result = made.release();
    });
}

void tandem_buffer_destroy(tandem_buffer* buffer) {
    delete buffer;
}

tandem_status tandem_buffer_map(tandem_buffer* buffer, tandem_mode mode, tandem_mapping** mapping, void** elements) {
    return guarded([&] {
        using enum tandem::AccessMode;
        tandem_mapping*& result = required(mapping, "mapping");
        void*& address = required(elements, "elements");
        const tandem::AccessMode access = access_mode_of(mode);
        if (access == reduce) throw tandem::UsageError("a mapping cannot reduce");
        result = new tandem_mapping{required(buffer, "buffer").handle.take_turn(access == write ? update : access)};
        address = result->turn.data();
    });
}

void tandem_mapping_destroy(tandem_mapping* mapping) {
    delete mapping;
}
