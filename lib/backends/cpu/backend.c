/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Work is done inside the call that asks for it, so queues and events hold nothing. */
#include <stdlib.h>

#include "backends/cpu/cpu.h"
#include "backends/cpu/fft.h"
#include "backends/cpu/transform_choice.h"
#include "backends/memory_limit.h"

typedef struct cpu_context {
    ffl_context base;
    int threads;
    ffl_event passed;
} cpu_context;

typedef struct cpu_queue {
    ffl_queue base;
    ffl_workers *workers;
} cpu_queue;

static fftflow_status cpu_open(int64_t index, int threads, ffl_context **context)
{
    cpu_context *made = malloc(sizeof *made);

    (void)index;
    if (!made)
        return FFL_OUT_OF_MEMORY();
    /* Now, not with our first plan: by then the application may be planning on another thread. */
    ffl_fft_prepare();
    made->threads = threads;
    made->passed.context = &made->base;
    made->base = (ffl_context){
        .backend = &ffl_cpu_backend,
        .name = "the CPU",
        .device_count = 1,
        .memory_bytes = ffl_memory_limit(""),
        .is_host = true,
        .tuning = {.slot_bytes = ffl_clamp(threads / 2, 1, 4) * FFL_MIB,
                   .most_slot_bytes = FFL_CPU_STEP_BYTES,
                   .scratch_bytes = 2 * FFL_MIB * threads,
                   .best_block = 16384,
                   .best_partitions = 4},
    };
    *context = &made->base;
    return FFTFLOW_OK;
}

static void cpu_close(ffl_context *context)
{
    free(context);
}

static fftflow_status cpu_available_memory(ffl_context *context, int64_t *bytes)
{
    (void)context;
    *bytes = ffl_memory_available("");
    return FFTFLOW_OK;
}

static fftflow_status cpu_allocate(ffl_context *context, ffl_place place, int64_t bytes,
                                   void **memory)
{
    (void)context, (void)place;
    *memory = ffl_cpu_allocate(bytes);
    return *memory ? FFTFLOW_OK : FFTFLOW_ERROR_MEMORY;
}

static void cpu_release(ffl_context *context, ffl_place place, void *memory)
{
    (void)context, (void)place;
    free(memory);
}

static bool cpu_is_pinned(ffl_context *context, const void *memory, int64_t bytes)
{
    (void)context, (void)memory, (void)bytes;
    return true;
}

static fftflow_status cpu_queue_new(ffl_context *context, ffl_workers *workers, ffl_queue **queue)
{
    cpu_queue *made = malloc(sizeof *made);

    if (!made)
        return FFL_OUT_OF_MEMORY();
    *made = (cpu_queue){{context}, workers};
    *queue = &made->base;
    return FFTFLOW_OK;
}

static void cpu_queue_free(ffl_queue *queue)
{
    free(queue);
}

static fftflow_status cpu_queue_is_done(ffl_queue *queue)
{
    (void)queue;
    return FFTFLOW_OK;
}

static fftflow_status cpu_copy(ffl_queue *queue, void *to, const void *from, int64_t bytes)
{
    ffl_workers_copy(((cpu_queue *)queue)->workers, to, from, (size_t)bytes);
    return FFTFLOW_OK;
}

static fftflow_status cpu_copy_rows(ffl_queue *queue, const ffl_rows_copy *copy)
{
    (void)queue;
    for (int64_t row = 0; row < copy->rows; row++)
        ffl_copy_row(copy, row);
    return FFTFLOW_OK;
}

static fftflow_status cpu_run(ffl_queue *queue, const ffl_op *op)
{
    ffl_cpu_run(op, ((cpu_queue *)queue)->workers);
    return FFTFLOW_OK;
}

static fftflow_status cpu_order_by_event(ffl_queue *queue, ffl_event *event)
{
    (void)queue, (void)event;
    return FFTFLOW_OK;
}

static fftflow_status cpu_order_by_stream(ffl_queue *queue, void *stream)
{
    (void)queue, (void)stream;
    return FFTFLOW_OK;
}

static fftflow_status cpu_event_new(ffl_context *context, bool spins, ffl_event **event)
{
    (void)spins;
    *event = &((cpu_context *)context)->passed;
    return FFTFLOW_OK;
}

static void cpu_event_free(ffl_event *event)
{
    (void)event;
}

static fftflow_status cpu_event_has_passed(ffl_event *event)
{
    (void)event;
    return FFTFLOW_OK;
}

static fftflow_status cpu_plan_new(ffl_context *context, const ffl_plan_spec *spec, ffl_plan **plan)
{
    return ffl_cpu_plan_new(context, spec, ((cpu_context *)context)->threads, plan);
}

static fftflow_status cpu_join_new(ffl_context *context, const ffl_join_spec *spec, ffl_join **join)
{
    return ffl_cpu_join_new(context, spec, ((cpu_context *)context)->threads, join);
}

const ffl_backend ffl_cpu_backend = {
    .open = cpu_open,
    .close = cpu_close,
    .available_memory = cpu_available_memory,
    .allocate = cpu_allocate,
    .release = cpu_release,
    .is_pinned = cpu_is_pinned,
    .queue_new = cpu_queue_new,
    .queue_free = cpu_queue_free,
    .queue_sync = cpu_queue_is_done,
    .copy = cpu_copy,
    .copy_rows = cpu_copy_rows,
    .run = cpu_run,
    .submit = cpu_queue_is_done,
    .record = cpu_order_by_event,
    .await = cpu_order_by_event,
    .follow_stream = cpu_order_by_stream,
    .lead_stream = cpu_order_by_stream,
    .event_new = cpu_event_new,
    .event_free = cpu_event_free,
    .event_sync = cpu_event_has_passed,
    .event_query = cpu_event_has_passed,
    .plan_new = cpu_plan_new,
    .plan_free = ffl_cpu_plan_free,
    .join_new = cpu_join_new,
    .join_free = ffl_cpu_join_free,
};
