// Smooths a signal on all devices, and adds it up.
//
//     cc main.c $(pkg-config --cflags --libs tandem)

#include <tandem/tandem.h>

#include <stdio.h>
#include <stdlib.h>

static const char* const smooth_source =
    "TANDEM_KERNEL void smooth(Item<1> i, View<const float> in, View<float> out, Reducer<double> total) {\n"
    "    out[i] = i > 0 && i + 1 < in.size() ? (in[i - 1] + in[i] + in[i + 1]) / 3 : in[i];\n"
    "    total.add(out[i]);\n"
    "}\n";

static int make_signal(const int64_t* first, const int64_t* last, void* const* arrays, void* context) {
    float* const signal = arrays[0];
    for (int64_t i = first[0]; i < last[0]; ++i) signal[i] = (float)(i % 3) * *(const float*)context;
    return 0;
}

static int print_total(void* const* arrays, void* context) {
    return fprintf(context, "The total is %.0f\n", *(const double*)arrays[0]) < 0;
}

static void check(tandem_status status) {
    if (status == TANDEM_OK) return;
    fprintf(stderr, "%s\n", tandem_message());
    exit(1);
}

int main(void) {
    const int64_t size = 3000000, one = 1;
    float step = 2;
    tandem_runtime* runtime = NULL;
    tandem_queue* queue = NULL;
    tandem_buffer *in = NULL, *out = NULL, *total = NULL;
    tandem_kernel *fill = NULL, *smooth = NULL;
    check(tandem_runtime_create(NULL, &runtime));
    check(tandem_queue_create(runtime, &queue));
    check(tandem_buffer_create(runtime, TANDEM_FLOAT, 1, &size, &in));
    check(tandem_buffer_create(runtime, TANDEM_FLOAT, 1, &size, &out));
    check(tandem_buffer_create(runtime, TANDEM_DOUBLE, 1, &one, &total));
    check(tandem_kernel_from_function("fill", make_signal, &step, &fill));
    check(tandem_kernel_from_source("smooth", smooth_source, &smooth));

    const tandem_argument filled = tandem_access(TANDEM_OVERWRITES, in, TANDEM_EACH);
    const tandem_argument smoothed[] = {tandem_halo(in, 1), tandem_access(TANDEM_OVERWRITES, out, TANDEM_EACH),
                                        tandem_access(TANDEM_SUM, total, TANDEM_WHOLE)};
    const tandem_argument printed = tandem_access(TANDEM_READS, total, TANDEM_WHOLE);
    check(tandem_dispatch(queue, fill, 1, &size, 1, &filled, NULL));
    check(tandem_dispatch(queue, smooth, 1, &size, 3, smoothed, NULL));
    check(tandem_submit(queue, print_total, stdout, 1, &printed, NULL));
    check(tandem_queue_wait(queue));

    tandem_kernel_destroy(smooth);
    tandem_kernel_destroy(fill);
    tandem_buffer_destroy(total);
    tandem_buffer_destroy(out);
    tandem_buffer_destroy(in);
    tandem_queue_destroy(queue);
    check(tandem_runtime_destroy(runtime));
    return 0;
}
