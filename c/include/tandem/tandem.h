/* Tandem's C interface. Build with `pkg-config --cflags --libs tandem`.
 *
 * Any thread may call any function. One that can fail returns a status, and sets its results only if that is
 * TANDEM_OK. Each handle is given back once, in any order, and giving back a null does nothing. Extents and indices go
 * from the dimension that runs fastest in memory to the slowest, and count from 0. */

#ifndef TANDEM_TANDEM_H
#define TANDEM_TANDEM_H

#include <stdint.h> /* NOLINT(modernize-deprecated-headers): this is C. */

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, performance-enum-size, readability-identifier-naming): this is C. */

typedef struct tandem_runtime tandem_runtime;
typedef struct tandem_queue tandem_queue;
typedef struct tandem_buffer tandem_buffer;
typedef struct tandem_mapping tandem_mapping;
typedef struct tandem_kernel tandem_kernel;
typedef struct tandem_event tandem_event;

typedef enum tandem_status {
    TANDEM_OK = 0,
    TANDEM_USAGE_ERROR = 1, /* The call can never work with these arguments. */
    TANDEM_OUT_OF_MEMORY = 2,
    TANDEM_CANCELLED = 3,
    TANDEM_FAILED = 4 /* Anything else, such as a task that failed or a missing compiler. */
} tandem_status;

/* The cause of the calling thread's last failure. The text lasts until its next one. */
const char* tandem_message(void);

/* `devices` is a list such as "cpu:threads=4,gpu0". Null or empty: TANDEM_DEVICES, or else all. */
tandem_status tandem_runtime_create(const char* devices, tandem_runtime** runtime);
/* Waits for its work. It fails if a trace or a cost model cannot be written, but the handle is gone either way. */
tandem_status tandem_runtime_destroy(tandem_runtime* runtime);

/* Tasks whose accesses conflict run in the order of their submission, across all the queues of a runtime. */
tandem_status tandem_queue_create(tandem_runtime* runtime, tandem_queue** queue);
/* Waits for all its tasks, and gives the first failure among them that no wait has given yet. */
tandem_status tandem_queue_wait(tandem_queue* queue);
/* Waits too. A failure that nobody has seen is printed. */
void tandem_queue_destroy(tandem_queue* queue);

typedef enum tandem_type {
    TANDEM_INT8 = 0,
    TANDEM_INT16 = 1,
    TANDEM_INT32 = 2,
    TANDEM_INT64 = 3,
    TANDEM_UINT8 = 4,
    TANDEM_UINT16 = 5,
    TANDEM_UINT32 = 6,
    TANDEM_UINT64 = 7,
    TANDEM_FLOAT = 8,
    TANDEM_DOUBLE = 9
} tandem_type;

typedef enum tandem_mode {
    TANDEM_READS = 0,
    TANDEM_WRITES = 1,     /* Sets elements, and keeps those that it leaves alone. */
    TANDEM_OVERWRITES = 2, /* Sets every element and reads none before, so nothing is fetched. */
    TANDEM_UPDATES = 3,
    /* Only for a kernel from source, which gets a Reducer. The buffer is set to the totals. */
    TANDEM_SUM = 4,
    TANDEM_MINIMUM = 5,
    TANDEM_MAXIMUM = 6
} tandem_mode;

/* An array of 1 to 3 dimensions, all zero, that every device can use. */
tandem_status tandem_buffer_create(tandem_runtime* runtime, tandem_type type, int dimensions, const int64_t* extents,
                                   tandem_buffer** buffer);
/* The same in the caller's memory, which holds the first values. Touch that only under a mapping from now on. */
tandem_status tandem_buffer_wrap(tandem_runtime* runtime, tandem_type type, int dimensions, const int64_t* extents,
                                 void* memory, tandem_buffer** buffer);
/* For a wrap, it waits for the tasks that use it, and leaves the last values in the caller's memory. */
void tandem_buffer_destroy(tandem_buffer* buffer);

/* Waits for the tasks that conflict with `mode`, and gives the elements in host memory. Later ones are held back until
 * the mapping is destroyed. It fails if a failed task has left elements without values. */
tandem_status tandem_buffer_map(tandem_buffer* buffer, tandem_mode mode, tandem_mapping** mapping, void** elements);
void tandem_mapping_destroy(tandem_mapping* mapping);

/* The elements that a part of a grid touches. */
typedef enum tandem_footprint {
    TANDEM_WHOLE = 0, /* A dispatch that writes all of a buffer stays on one device. */
    TANDEM_EACH = 1,  /* The element at each item's own indices. */
    TANDEM_ROWS = 2   /* The rows, or planes, whose numbers are the items' last indices. */
} tandem_footprint;

/* An access, a number or a dependency of a task. Only the functions below make one. */
typedef struct tandem_argument {
    int64_t hidden[10];
} tandem_argument;

tandem_argument tandem_access(tandem_mode mode, tandem_buffer* buffer, tandem_footprint footprint);
/* Reads TANDEM_EACH, and so many more elements to either side in every dimension. */
tandem_argument tandem_halo(tandem_buffer* buffer, int64_t width);
/* The elements from `first` up to but without `last`, which each have an index for each of the buffer's dimensions. */
tandem_argument tandem_box(tandem_mode mode, tandem_buffer* buffer, const int64_t* first, const int64_t* last);
/* Numbers, for a kernel from source. They turn into the types of its parameters. */
tandem_argument tandem_integer(int64_t value);
tandem_argument tandem_real(double value);
/* The task starts after this event, and is skipped if that has failed. It is no parameter. */
tandem_argument tandem_after(tandem_event* event);

/* Runs the items from `first` up to but without `last`, which each have three indices. `arrays` has the address of the
 * first element of each access's buffer, of which it may touch the footprint. Anything but 0 fails the task. */
typedef int (*tandem_chunk_function)(const int64_t* first, const int64_t* last, void* const* arrays, void* context);
typedef int (*tandem_host_function)(void* const* arrays, void* context);

/* `source` is C++ that defines the function `name`. It is compiled at the first dispatch, for every device. */
tandem_status tandem_kernel_from_source(const char* name, const char* source, tandem_kernel** kernel);
/* One that runs on the CPU's threads, several chunks at once. `context` must last until its dispatches have ended. */
tandem_status tandem_kernel_from_function(const char* name, tandem_chunk_function function, void* context,
                                          tandem_kernel** kernel);
/* It does not wait, and dispatches go on without the handle. */
void tandem_kernel_destroy(tandem_kernel* kernel);

/* Runs a kernel over a grid of 1 to 3 dimensions, without waiting for it. `event` may be null. */
tandem_status tandem_dispatch(tandem_queue* queue, tandem_kernel* kernel, int dimensions, const int64_t* extents,
                              int argument_count, const tandem_argument* arguments, tandem_event** event);
/* Runs a function once on a CPU thread. It has no items, so only a box limits a footprint. */
tandem_status tandem_submit(tandem_queue* queue, tandem_host_function function, void* context, int argument_count,
                            const tandem_argument* arguments, tandem_event** event);

/* Gives the task's own failure, or that for which it was skipped. */
tandem_status tandem_event_wait(tandem_event* event);
/* 1 if the task has ended, well or not, and otherwise 0. */
int tandem_event_is_ready(tandem_event* event);
/* Stops the part of the task that has not started. 1 if there was any: the task then ends with TANDEM_CANCELLED. */
int tandem_event_cancel(tandem_event* event);
/* It does not wait. */
void tandem_event_destroy(tandem_event* event);

/* NOLINTEND(modernize-use-using, performance-enum-size, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
