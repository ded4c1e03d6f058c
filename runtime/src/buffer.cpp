#include <tandem/engine/host_use.hpp>
#include <tandem/runtime/buffer.hpp>

#include <string>

namespace tandem::detail {
namespace {

/// What the host task that the calling thread is inside has declared already. A turn of its own would wait for that
/// task.
struct Declared {
    Shape shape;
    std::byte* data;
    Index size;
};

std::optional<Declared> find_declared(const BufferState& buffer, AccessMode mode,
                                      const std::optional<Region>& elements) {
    const Frame* frame = Frame::innermost();
    if (frame == nullptr || frame->bindings == nullptr) return std::nullopt;
    for (std::size_t position = 0; position < frame->task.accesses.size(); ++position) {
        const TaskAccess& access = frame->task.accesses[position];
        const Binding& binding = frame->bindings[position];
        const bool allowed = !binding.appends && binding.reduction == nullptr &&
                             (mode == AccessMode::read || access.mode != AccessMode::read);
        if (access.history != &buffer || !allowed) continue;
        const Layout layout = buffer.is_list ? Layout{binding.extents[0]} : buffer.layout;
        const Region wanted = elements.value_or(layout.all());
        if (!layout.contains(buffer.is_list ? binding.window : buffer.region_of(access), wanted)) continue;
        const Range span = layout.span(wanted);
        const Index offset = wanted.empty() ? 0 : (span.first - binding.window.first) * buffer.element_bytes;
        return Declared{layout.shape, static_cast<std::byte*>(binding.data) + offset, span.size()};
    }
    return std::nullopt;
}

/// One that has not been submitted yet.
HostTurn new_turn(const BufferState& buffer) {
    buffer.engine->check_process();
    return HostTurn{TaskHandle{buffer.engine, &buffer.engine->graph.create()}};
}

/// Waits for a turn of its own, in the memory of `device`. `shape` is set to the buffer's at that time.
HostTurn await_turn(BufferState& buffer, AccessMode mode, const std::optional<Region>& elements, Shape& shape,
                    DeviceId device) {
    HostTurn turn = new_turn(buffer);
    const HostData data = begin_host_use(*buffer.engine, turn.task(), buffer, mode, elements, device);
    throw_if_failed(turn.task());
    shape = data.shape;
    turn.expose(data.address, buffer.is_list && !elements
                                  ? shape.size()
                                  : buffer.layout.span(elements.value_or(buffer.layout.all())).size());
    return turn;
}

HostTurn turn_on_host(BufferState& buffer, AccessMode mode, const std::optional<Region>& elements, Shape& shape) {
    const std::optional<Declared> declared = find_declared(buffer, mode, elements);
    if (!declared) return await_turn(buffer, mode, elements, shape, cpu_device);
    shape = declared->shape;
    HostTurn borrowed;
    borrowed.expose(declared->data, declared->size);
    return borrowed;
}

/// Throws UsageError unless the buffer's runtime has the device.
void check_device(const BufferState& buffer, DeviceId device) {
    if (device != cpu_device) buffer.engine->await_devices();
    if (device < 0 || device >= buffer.engine->devices.next_id()) {
        throw UsageError("the runtime has no device " + std::to_string(device));
    }
}

/// Waits for a wrapped buffer's work, and leaves its values in the caller's memory.
void give_back(BufferState& buffer) noexcept {
    HostTurn turn;
    const char* trouble = nullptr;
    std::exception_ptr error;
    bool has_all = false;
    try {
        turn = new_turn(buffer);
        begin_host_use(*buffer.engine, turn.task(), buffer, AccessMode::update, {}, *buffer.lender);
        has_all = true;
        // A destructor cannot throw it, so it stays for a wait that can.
        if (turn.task().has_failed()) trouble = turn.task().failure->message().c_str();
    } catch (const std::exception& cause) {
        error = std::current_exception();
        trouble = cause.what();
    }
    withdraw_wrapped(*buffer.engine, buffer, has_all);
    try {
        if (trouble != nullptr)
            buffer.engine->warn(std::string{"wrapped memory was not written back in full: "} + trouble);
    } catch (const std::bad_alloc&) {
        buffer.engine->warn("out of memory");  // Short enough to need none.
    }
}

}  // namespace

HostTurn::~HostTurn() {
    if (!task_ || task_.engine().is_inherited()) return;
    task_.engine().graph.end_host_use(task_.task());
    Agenda::run();
}

BufferHandle::~BufferHandle() {
    if (state_ && state_->lender && !state_->engine->is_inherited()) give_back(*state_);
}

void BufferHandle::wrap(const void* memory, DeviceId device) {
    if (memory == nullptr && state_->layout.shape.size() > 0) throw UsageError("a null pointer cannot be wrapped");
    check_device(*state_, device);
    state_->wrapped.emplace(memory, state_->layout, state_->element_bytes);
    // Nothing can write a buffer of const elements, so its memory stays the valid copy.
    state_->memory.borrow(state_->storage, const_cast<void*>(memory), device);
    state_->lender = device;
}

HostTurn BufferHandle::lend_to(DeviceId device) const {
    check_device(*state(), device);
    check_writable(*state_);
    Shape shape;
    return await_turn(*state_, AccessMode::update, {}, shape, device);
}

void BufferHandle::set_name(std::string_view name) const {
    state()->engine->check_process();
    const Memory::Lock lock{state_->storage.lock};
    state_->name = name;
}

const std::shared_ptr<BufferState>& BufferHandle::state() const {
    if (!state_)
        throw UsageError("this buffer or list holds nothing: it is default-constructed or has been moved from");
    return state_;
}

Shape BufferHandle::shape() const {
    if (!state_) return {};
    Shape shape = state_->layout.shape;
    if (state_->is_list) turn_on_host(*state_, AccessMode::read, Region{}, shape);
    return shape;
}

const Layout& BufferHandle::layout() const {
    return state()->layout;
}

HostTurn BufferHandle::take_turn(AccessMode mode, const std::optional<Region>& elements) const {
    Shape shape = layout().shape;
    const Range range = elements.value_or(Range{0, shape.size()}).box[0];
    if (elements && elements->is_run() &&
        !(0 <= range.first && range.first <= range.last && range.last <= shape.size())) {
        throw UsageError("elements " + std::to_string(range.first) + " to " + std::to_string(range.last) +
                         " are no range within a buffer of " + std::to_string(shape.size()));
    }
    if (const std::string misfit = FootprintRule{elements.value_or(range)}.misfit({}, layout()); !misfit.empty())
        throw UsageError("the host access is refused: " + misfit);
    if (mode != AccessMode::read) check_writable(*state_);
    return turn_on_host(*state_, mode, elements, shape);
}

void BufferHandle::clear_list() const {
    state()->engine->check_process();
    clear_from_now_on(*state_);
}

void BufferHandle::seed_list(std::span<const std::byte> elements) const {
    state_->memory.append(state_->storage, {&elements, 1});
}

GridSource* BufferHandle::grid_source() const {
    return state().get();
}

void throw_outside_box(const Box& element, const Box& box, const Layout& layout) {
    throw UsageError("the element " + layout.spelled(element) + " is outside the box " + layout.spelled(box) +
                     " of this access, which is indexed as the whole buffer is");
}

}  // namespace tandem::detail
