#include "calls.hpp"
#include "handles.hpp"

#include <memory>

using tandem::c::guarded;
using tandem::c::required;

tandem_status tandem_runtime_create(const char* devices, tandem_runtime** runtime) {
    return guarded([&] {
        tandem_runtime*& result = required(runtime, "runtime");
        result = new tandem_runtime{tandem::Runtime{{.devices = devices != nullptr ? devices : ""}}};
    });
}

tandem_status tandem_runtime_destroy(tandem_runtime* runtime) {
    return guarded([&] {
        if (const std::unique_ptr<tandem_runtime> owner{runtime}; owner) owner->runtime.close();
    });
}

tandem_status tandem_queue_create(tandem_runtime* runtime, tandem_queue** queue) {
    return guarded([&] {
        tandem_queue*& result = required(queue, "queue");
        result = new tandem_queue{tandem::Queue{required(runtime, "runtime").runtime}};
    });
}

tandem_status tandem_queue_wait(tandem_queue* queue) {
    return guarded([&] { required(queue, "queue").queue.wait(); });
}

void tandem_queue_destroy(tandem_queue* queue) {
    delete queue;
}

tandem_status tandem_event_wait(tandem_event* event) {
    return guarded([&] { required(event, "event").event.wait(); });
}

int tandem_event_is_ready(tandem_event* event) {
    return event == nullptr || event->event.ready() ? 1 : 0;
}

int tandem_event_cancel(tandem_event* event) {
    bool has_stopped = false;
    guarded([&] { has_stopped = required(event, "event").event.cancel(); });
    return has_stopped ? 1 : 0;
}

void tandem_event_destroy(tandem_event* event) {
    delete event;
}
