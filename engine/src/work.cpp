#include <tandem/engine/work.hpp>

namespace tandem::detail {

void Work::open(Task& started) {
    task = &started;
    code = started.code();
    const auto* kernel = std::get_if<Kernel>(&started.payload);
    body = kernel != nullptr ? kernel->body : std::get<HostTask>(started.payload).body;
    geometry = kernel != nullptr ? kernel->spec->geometry() : Geometry{Shape{1}};
    options = options_of(started);
    chained_behind.clear();
    has_filled_totals = false;
    arguments.resize(started.accesses.size());
    for (std::size_t position = 0; position < arguments.size(); ++position) {
        static_cast<TaskAccess&>(arguments[position]) = started.accesses[position];
        static_cast<AccessDetail&>(arguments[position]) = detail_of(started, started.accesses[position]);
        arguments[position].from_host = false;
    }
}

void Work::close() {
    for (Argument& argument : arguments) argument.uncounted.reset();
    totals.clear();
}

SharedFailure Work::look_at_buffers() {
    SharedFailure failure;
    for (Argument& argument : arguments) {
        BufferState& buffer = argument.buffer();
        const bool sees_list = buffer.is_list && !argument.finds_cleared;
        std::unique_lock list_lock{buffer.list_lock, std::defer_lock};
        if (sees_list) list_lock.lock();
        const Memory::Lock lock = buffer.lock_storage();
        argument.layout = sees_list ? Layout{buffer.storage.size} : buffer.layout;
        argument.uncounted = sees_list ? buffer.uncounted : nullptr;
        argument.reuse = buffer.habits.reuse;
        if (!failure && argument.reads_values() && !buffer.storage.failures.is_empty())
            failure = buffer.storage.failures.in(argument.ordered());
    }
    if (options.grid_from_list)
        geometry.grid = arguments.back().layout.shape.size() * std::max(options.items_per_element, 1);
    return failure;
}

std::string Work::find_misfit() const {
    for (const Argument& argument : arguments) {
        if (argument.buffer().is_withdrawn) return "its wrapped buffer was destroyed first";
        if (!options.grid_from_list && !argument.buffer().is_list) continue;
        if (std::string misfit = argument.footprint.misfit(geometry.all(), argument.layout); !misfit.empty())
            return misfit;
    }
    return {};
}

void Work::throw_if_misfit() const {
    if (const std::string misfit = find_misfit(); !misfit.empty())
        throw Error("a footprint of " + task->description() + " does not fit: " + misfit);
}

Region Work::footprint_of(const Argument& argument, Range slices) const {
    if (argument.mode == AccessMode::append) return {};
    if (argument.uncounted) return argument.layout.all();
    return argument.footprint.of(geometry.chunk(slices), argument.layout);
}

void mark_outputs_unwritten(const Task& task) noexcept {
    for (const TaskAccess& access : task.accesses) {
        if (access.mode == AccessMode::read) continue;
        BufferState& buffer = BufferState::of(access);
        buffer.memory.mark_failed(buffer.storage, buffer.region_of(access), task.failure);
    }
}

}  // namespace tandem::detail
