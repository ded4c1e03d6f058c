#include "function_kernel.hpp"

#include <map>
#include <mutex>

namespace tandem::c {
namespace {

using detail::HostThread;
using detail::KernelCode;
using detail::Launch;

template <class Function>
struct Call {
    Function function;
    void* context;
    std::string_view name;
    /// By access.
    std::array<std::uint8_t, detail::max_parameters> element_bytes = {};

    /// The CPU has each buffer as one array, of which a binding shows a part.
    template <class... Place>
    void operator()(const HostThread& thread, Place... place) const {
        std::array<void*, detail::max_parameters> arrays{};
        for (std::size_t access = 0; access < thread.bindings.size(); ++access) {
            const detail::Binding& binding = thread.bindings[access];
            if (binding.data != nullptr)
                arrays[access] = static_cast<std::byte*>(binding.data) - binding.window.first * element_bytes[access];
        }
        if (const int result = function(place..., arrays.data(), context); result != 0)
            throw Error(std::string{name} + " returned " + std::to_string(result));
    }
};

void run_chunk(const Launch& launch, Range units, const HostThread& thread) {
    const Chunk chunk = launch.geometry.chunk(units.shifted(launch.slices.first));
    const std::int64_t first[] = {chunk[0].first, chunk[1].first, chunk[2].first};
    const std::int64_t last[] = {chunk[0].last, chunk[1].last, chunk[2].last};
    (*static_cast<const Call<tandem_chunk_function>*>(launch.kernel))(thread, first, last);
}

void run_once(const Launch& launch, Range /*units*/, const HostThread& thread) {
    (*static_cast<const Call<tandem_host_function>*>(launch.kernel))(thread);
}

constexpr KernelCode code_with(std::string_view name, detail::Body body, detail::HostEntry entry) {
    return {.name = name, .cpu_body = body, .cpu = {entry, entry, entry}, .checked_cpu = {entry, entry, entry}};
}

/// Runtimes learn a kernel's cost by the address of its code, so each function has one, to the end of the process.
const KernelCode& code_for(const std::string& name, tandem_chunk_function function) {
    static std::mutex mutex;
    static auto& codes = *new std::map<std::pair<std::string, void*>, KernelCode>;
    const std::lock_guard lock{mutex};
    const auto [found, is_new] = codes.try_emplace({name, reinterpret_cast<void*>(function)});
    if (is_new) found->second = code_with(found->first.first, detail::Body::slices, run_chunk);
    return found->second;
}

template <class Function>
Event commit(detail::Submission& submission, const KernelCode& code, Call<Function> call, const Arguments& arguments) {
    if (std::ssize(arguments.parameters) > detail::max_parameters)
        throw UsageError("a task can have at most 32 accesses");
    for (std::size_t access = 0; access < arguments.parameters.size(); ++access) {
        const detail::SourceParameter parameter = arguments.parameters[access].parameter;
        if (!parameter.is_view()) throw UsageError("only a kernel from source takes numbers and reductions");
        call.element_bytes[access] = static_cast<std::uint8_t>(parameter.type.bytes);
    }
    submission.set_body(code, call);
    for (const auto& access : arguments.parameters)
        submission.add_access(*access.buffer, access.mode, access.footprint, 0);
    arguments.add_dependencies(submission);
    return submission.commit();
}

}  // namespace

FunctionKernel::FunctionKernel(const std::string& name, tandem_chunk_function function, void* context)
    : code_(&code_for(name, function)), function_(function), context_(context) {}

Event FunctionKernel::dispatch(Queue& queue, const Geometry& geometry, const Arguments& arguments) const {
    detail::Submission submission = queue.begin(PacketType::kernel_dispatch, arguments.parameters.size());
    submission.set_grid(geometry, nullptr);
    return commit(submission, *code_, Call<tandem_chunk_function>{function_, context_, code_->name}, arguments);
}

Event submit(Queue& queue, tandem_host_function function, void* context, const Arguments& arguments) {
    static constexpr KernelCode code = code_with("a host task", detail::Body::item, run_once);
    detail::Submission submission = queue.begin(PacketType::host_task, arguments.parameters.size());
    return commit(submission, code, Call<tandem_host_function>{function, context, code.name}, arguments);
}

}  // namespace tandem::c
