#include "calls.hpp"
#include "handles.hpp"

#include <memory>

namespace tandem::c {
namespace {

/// The handle is made first, so that a call that fails has submitted nothing.
template <class Function>
tandem_status submit_with_event(tandem_event** event, Function submit_task) {
    return guarded([&] {
        std::unique_ptr handle = event != nullptr ? std::make_unique<tandem_event>() : nullptr;
        Event submitted = submit_task();
        if (!handle) return;
        handle->event = std::move(submitted);
        *event = handle.release();
    });
}

}  // namespace
}  // namespace tandem::c

using namespace tandem::c;

tandem_status tandem_kernel_from_source(const char* name, const char* source, tandem_kernel** kernel) {
    return guarded([&] {
        tandem_kernel*& result = required(kernel, "kernel");
        result = new tandem_kernel{tandem::SourceKernel{&required(name, "name"), &required(source, "source")}};
    });
}

tandem_status tandem_kernel_from_function(const char* name, tandem_chunk_function function, void* context,
                                          tandem_kernel** kernel) {
    return guarded([&] {
        tandem_kernel*& result = required(kernel, "kernel");
        result = new tandem_kernel{FunctionKernel{&required(name, "name"), required(function, "function"), context}};
    });
}

void tandem_kernel_destroy(tandem_kernel* kernel) {
    delete kernel;
}

tandem_status tandem_dispatch(tandem_queue* queue, tandem_kernel* kernel, int dimensions, const int64_t* extents,
                              int argument_count, const tandem_argument* arguments, tandem_event** event) {
    return submit_with_event(event, [&] {
        tandem::Queue& target = required(queue, "queue").queue;
        const auto& either = required(kernel, "kernel").kernel;
        const tandem::Geometry geometry{shape_of(dimensions, extents)};
        const Arguments given{argument_count, arguments};
        if (const auto* function = std::get_if<FunctionKernel>(&either))
            return function->dispatch(target, geometry, given);
        return std::get<tandem::SourceKernel>(either).dispatch(
            target, geometry, given.parameters,
            [&](tandem::detail::Submission& task) { given.add_dependencies(task); });
    });
}

tandem_status tandem_submit(tandem_queue* queue, tandem_host_function function, void* context, int argument_count,
                            const tandem_argument* arguments, tandem_event** event) {
    return submit_with_event(event, [&] {
        return submit(required(queue, "queue").queue, required(function, "function"), context,
                      {argument_count, arguments});
    });
}
