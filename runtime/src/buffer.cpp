#include <tandem/runtime/buffer.hpp>
#include <tandem/runtime/queue.hpp>
#include <tandem/runtime/runtime.hpp>
#include <tandem/runtime/task_options.hpp>

#include "engine/buffer_state.hpp"
#include "engine/waiting.hpp"

#include <algorithm>
#include <cstring>
#include <string>

namespace tandem::detail {
namespace {

/// Sets elements of any size to one value. Its view counts elements, but points to bytes.
struct Fill {
    static constexpr bool skips_first_check = true;
    const void* element;
    Index element_bytes;

    void fill(std::byte* first, Index count) const {
        // Copying from what is already filled doubles it, up to a block that stays in the cache.
        const Index block_bytes = divide_up(4096, element_bytes) * element_bytes;
        const Index bytes = count * element_bytes;
        if (count > 0) std::memcpy(first, element, element_bytes);
        for (Index filled = element_bytes; filled < bytes;) {
            const Index step = std::min({filled, bytes - filled, block_bytes});
            std::memcpy(first + filled, first, step);
            filled += step;
        }
    }

    void cpu(const Chunk& chunk, View<std::byte> view) const {
        fill(view.data() + (chunk.slices.first - view.window().first) * element_bytes, chunk.slices.size());
    }

    void operator()(Item<1> item, View<std::byte> view) const { cpu({{}, {item[0], item[0] + 1}}, view); }
};

/// A smaller buffer is filled by the calling thread.
constexpr Index parallel_fill_bytes = Index{4} << 20;

/// What the host task that the calling thread is inside has declared already. A turn of its own would wait for that
/// task.
struct Declared {
    Shape shape;
    std::byte* data;
    Index size;
};

std::optional<Declared> find_declared(const BufferState& buffer, AccessMode mode, std::optional<Range> elements) {
    const CpuDevice::Frame* frame = CpuDevice::current_frame();
    if (frame == nullptr) return std::nullopt;
    const auto& run = static_cast<const Run&>(frame->job);
    if (run.task->kind != TaskKind::host_task) return std::nullopt;
    for (std::size_t position = 0; position < run.bindings.size(); ++position) {
        const TaskAccess& access = run.task->accesses[position];
        const Binding& binding = run.bindings[position];
        const Range wanted = elements.value_or(Range{0, access.shape.size()});
        const bool allowed = !binding.appends && binding.rule == nullptr &&
                             (mode == AccessMode::read || access.mode != AccessMode::read);
        if (access.buffer.get() != &buffer || !allowed || !binding.window.contains(wanted)) continue;
        const Index offset = wanted.empty() ? 0 : (wanted.first - binding.window.first) * buffer.element_bytes;
        return Declared{access.shape, static_cast<std::byte*>(binding.data) + offset, wanted.size()};
    }
    return std::nullopt;
}

/// Waits for a turn of its own, in the memory of `device`. `handle` is set to its task, which may have failed.
HostTurn try_turn(const std::shared_ptr<BufferState>& buffer, AccessMode mode, std::optional<Range> elements,
                  DeviceId device, TaskHandle& handle) {
    buffer->engine->check_process();
    handle = {buffer->engine, &buffer->engine->tasks().take()};
    Task& task = handle.task();
    task.kind = TaskKind::host_turn;
    task.turn_holder = std::this_thread::get_id();
    task.devices = DeviceSet{device};
    task.accesses.emplace_back(buffer, mode, elements ? Footprint{*elements} : whole);

    HostTurn turn{handle};  // Made before the wait, so that it withdraws the task if that throws.
    admit_and_await(task, {.grid = {1, 1, 1}}, Level::under_way);
    return turn;
}

/// The same, but it throws that failure. `shape` is set to the buffer's at that time.
HostTurn await_turn(const std::shared_ptr<BufferState>& buffer, AccessMode mode, std::optional<Range> elements,
                    Shape& shape, DeviceId device) {
    TaskHandle handle;
    HostTurn turn = try_turn(buffer, mode, elements, device, handle);
    const Task& task = handle.task();
    if (task.progress.has_reached(Level::completed)) throw_if_failed(task);
    shape = task.accesses[0].shape;
    turn.expose(task.turn_data, elements ? elements->size() : shape.size());
    return turn;
}

HostTurn turn_on_host(const std::shared_ptr<BufferState>& buffer, AccessMode mode, std::optional<Range> elements,
                      Shape& shape) {
    const std::optional<Declared> declared = find_declared(*buffer, mode, elements);
    if (!declared) return await_turn(buffer, mode, elements, shape, cpu_device);
    shape = declared->shape;
    HostTurn borrowed;
    borrowed.expose(declared->data, declared->size);
    return borrowed;
}

/// Throws UsageError unless the buffer's runtime has the device.
void check_device(const BufferState& buffer, DeviceId device) {
    if (device != cpu_device) buffer.engine->await_devices();
    if (device < 0 || device >= Engine::Lock{*buffer.engine}.devices().next_id()) {
        throw UsageError("the runtime has no device " + std::to_string(device));
    }
}

/// Starts to copy to the caller's memory the values that no failure has spoiled. False if it must be called again.
bool try_restore(BufferState& buffer, Memory& memory) try {
    return memory.restore(buffer.storage, *buffer.lender);
} catch (const Error&) {
    return true;  // Its turn has met the same error, and reported it.
}

/// Fails the tasks that have not started on a wrapped buffer, waits for those that have, and lets go of its memory.
void withdraw(BufferState& buffer) {
    Index own_tasks = 0;
    visit_running([&](Task& task) {
        // The rest of its train would not find out.
        if (task.fits_train) Engine::Lock{task.engine}.adopt(task);
        own_tasks += std::ranges::count_if(task.accesses,
                                           [&](const TaskAccess& access) { return access.buffer.get() == &buffer; });
    });
    const auto try_release = [&] {
        const Engine::Lock lock{*buffer.engine};
        lock.catch_up();
        buffer.is_withdrawn = true;
        const bool is_unused = buffer.running_tasks == own_tasks && try_restore(buffer, lock.memory()) &&
                               buffer.storage.activities.users_of(*buffer.lender, all_elements).empty();
        if (is_unused) lock.memory().release(buffer.storage);
        return is_unused;
    };
    const CpuDevice::Wait place_keeper;
    for (Doorbell unheard; !try_release();)
        buffer.engine->cpu().sleep(no_help, unheard, std::chrono::microseconds{100});
    buffer.wrapped->release();
}

/// Waits for a wrapped buffer's work, and leaves its values in the caller's memory.
void give_back(const std::shared_ptr<BufferState>& buffer) {
    const auto warn = [&](const std::string& cause) {
        buffer->engine->warn("wrapped memory was not written back in full: " + cause);
    };
    HostTurn turn;
    try {
        TaskHandle handle;
        turn = try_turn(buffer, AccessMode::update, {}, *buffer->lender, handle);
        // A destructor cannot throw it, so it stays for a wait that can.
        const Task& task = handle.task();
        if (task.progress.has_reached(Level::completed) && task.failure) warn(task.failure->message());
    } catch (const Error& error) {
        warn(error.what());
    }
    withdraw(*buffer);
}

/// After a fork its memory cannot go back to the pools.
std::shared_ptr<BufferState> make_state(std::shared_ptr<Engine> engine, Shape shape, Index element_bytes,
                                        Placement placement, bool is_list) {
    engine->check_process();
    const auto destroy = [](const BufferState* state) {
        if (!state->engine->is_inherited()) delete state;
    };
    return {new BufferState(std::move(engine), shape, element_bytes, placement, is_list), destroy};
}

}  // namespace

BufferState::BufferState(std::shared_ptr<Engine> owner, Shape extents, Index bytes_each, Placement placement,
                         bool appendable)
    : engine(std::move(owner)),
      shape(extents),
      element_bytes(bytes_each),
      is_list(appendable),
      storage{.bytes = extents.size() * bytes_each, .placement = placement, .is_list = appendable} {}

BufferState::~BufferState() {
    const Engine::Lock lock{*engine};
    lock.memory().release(storage);
}

void BufferState::check_writable() {
    if (const char* objection = objection_to_writing())
        throw UsageError(std::string{"the buffer cannot be written: "} + objection);
}

void BufferState::clear_list() {
    const Engine::Lock lock{*engine};
    lock.catch_up();
    cleared = true;
}

HostTurn::~HostTurn() {
    if (task_ && !task_.engine().is_inherited()) Engine::Lock{task_.engine()}.executor().end_host_turn(task_.task());
}

BufferHandle::BufferHandle(Runtime& runtime, Shape shape, Index element_bytes, Placement placement, bool is_list) {
    shape.validate("buffer", element_bytes);
    if (placement == Placement::managed) runtime.engine()->await_devices();  // A GPU allocates its pages.
    state_ = make_state(runtime.engine(), shape, element_bytes, placement, is_list);
}

BufferHandle::BufferHandle(const Queue& queue, Shape shape, Index element_bytes) {
    shape.validate("buffer", element_bytes);
    queue.state();  // Throws for a queue that has been moved from.
    state_ = make_state(queue.engine_, shape, element_bytes, Placement::automatic, false);
}

BufferHandle::~BufferHandle() {
    if (state_ && state_->lender && !state_->engine->is_inherited()) give_back(state_);
}

void BufferHandle::wrap(void* memory, DeviceId device) {
    if (memory == nullptr && state_->shape.size() > 0) throw UsageError("a null pointer cannot be wrapped");
    check_device(*state_, device);
    state_->wrapped.emplace(memory, state_->shape.size() * state_->element_bytes);
    Engine::Lock{*state_->engine}.memory().borrow(state_->storage, memory, device);
    state_->lender = device;
}

HostTurn BufferHandle::lend_to(DeviceId device) const {
    check_device(*state(), device);
    state_->check_writable();
    Shape shape;
    return await_turn(state_, AccessMode::update, {}, shape, device);
}

void BufferHandle::set_name(std::string_view name) const {
    const Engine::Lock lock{*state()->engine};
    state_->name = name;
}

const std::shared_ptr<BufferState>& BufferHandle::state() const {
    if (!state_)
        throw UsageError("this buffer or list holds nothing: it is default-constructed or has been moved from");
    return state_;
}

Shape BufferHandle::shape() const {
    if (!state_) return {};
    Shape shape = state_->shape;
    if (state_->is_list) turn_on_host(state_, AccessMode::read, Range{}, shape);
    return shape;
}

HostTurn BufferHandle::take_turn(AccessMode mode, std::optional<Range> elements) const {
    Shape shape = state()->shape;
    if (elements && !(0 <= elements->first && elements->first <= elements->last && elements->last <= shape.size())) {
        throw UsageError("elements " + std::to_string(elements->first) + " to " + std::to_string(elements->last) +
                         " are no range within a buffer of " + std::to_string(shape.size()));
    }
    if (mode != AccessMode::read) state_->check_writable();
    return turn_on_host(state_, mode, elements, shape);
}

void BufferHandle::fill(Runtime& runtime, const void* element) const {
    const Fill fill{element, state_->element_bytes};
    const Index size = state_->shape.size();
    if (size * fill.element_bytes < parallel_fill_bytes) {
        return fill.fill(static_cast<std::byte*>(take_turn(AccessMode::overwrite).data()), size);
    }
    Queue queue{runtime, {.capacity = 1}};
    queue.dispatch(Grid{size}, fill, Access<View<std::byte>>{*this, AccessMode::overwrite, each}, on({cpu_device}))
        .wait();
}

void BufferHandle::clear_list() const {
    state()->clear_list();
}

void BufferHandle::seed_list(std::span<const std::byte> elements) const {
    Engine::Lock{*state_->engine}.memory().append(state_->storage, elements);
}

GridSource* BufferHandle::grid_source() const {
    return state().get();
}

}  // namespace tandem::detail
