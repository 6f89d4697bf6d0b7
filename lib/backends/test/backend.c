/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A stand-in for a GPU, never installed. Its memory is apart from the host's and starts as NaN, its
 * work runs as late as the events allow, and any of its calls can be made to fail.
 */
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/cpu.h"
#include "backends/module.h"
#include "backends/test/controls.h"
#include "backends/test/schedule.h"

#define MEMORY_BYTES (4096 * FFL_MIB)

typedef struct pinned_range {
    struct pinned_range *next;
    uintptr_t begin;
    uintptr_t end;
} pinned_range;

static pthread_mutex_t pinned_lock = PTHREAD_MUTEX_INITIALIZER;
static pinned_range *pinned_ranges;

static fftflow_status test_open(int64_t index, int threads, ffl_context **context)
{
    (void)threads;
    if (index > 1)
        return FFL_FAIL(FFTFLOW_ERROR_NO_DEVICE, "there is no test device %" PRId64, index);
    FFL_TRY(ffl_test_may_fail(FFTFLOW_ERROR_NO_DEVICE, "opening the device"));
    *context = malloc(sizeof **context);
    if (!*context)
        return FFL_OUT_OF_MEMORY();
    /* Small sizes make short tests reuse every slot. */
    **context = (ffl_context){
        .backend = &ffl_module_backend,
        .name = "the test device",
        .device_count = 2,
        .memory_bytes = MEMORY_BYTES,
        .tuning = {.slot_bytes = 32 * FFL_KIB,
                   .most_slot_bytes = 256 * FFL_KIB,
                   .scratch_bytes = 128 * FFL_KIB,
                   .best_block = 2048,
                   .best_partitions = 8},
    };
    return FFTFLOW_OK;
}

static void test_close(ffl_context *context)
{
    free(context);
}

static fftflow_status test_available_memory(ffl_context *context, int64_t *bytes)
{
    *bytes = context->memory_bytes;
    return ffl_test_may_fail(FFTFLOW_ERROR_DEVICE, "asking for free memory");
}

static fftflow_status test_allocate(ffl_context *context, ffl_place place, int64_t bytes,
                                    void **memory)
{
    (void)context;
    FFL_TRY(ffl_test_may_fail(FFTFLOW_ERROR_MEMORY, "an allocation"));

    void *made = ffl_cpu_allocate(bytes);
    if (!made)
        return FFTFLOW_ERROR_MEMORY;
    if (place == FFL_PINNED) {
        pinned_range *range = malloc(sizeof *range);
        if (!range) {
            free(made);
            return FFL_OUT_OF_MEMORY();
        }
        pthread_mutex_lock(&pinned_lock);
        *range = (pinned_range){pinned_ranges, (uintptr_t)made, (uintptr_t)made + (size_t)bytes};
        pinned_ranges = range;
        pthread_mutex_unlock(&pinned_lock);
    }
    *memory = memset(made, 0xff, (size_t)bytes);
    ffl_test_count_object(1);
    return FFTFLOW_OK;
}

/* The link that leads to the range that holds these bytes, or to the list's end. */
static pinned_range **find_pinned(const void *memory, int64_t bytes)
{
    pinned_range **link = &pinned_ranges;

    while (*link &&
           ((uintptr_t)memory < (*link)->begin || (uintptr_t)memory + (size_t)bytes > (*link)->end))
        link = &(*link)->next;
    return link;
}

static void test_release(ffl_context *context, ffl_place place, void *memory)
{
    (void)context;
    if (place == FFL_PINNED) {
        pthread_mutex_lock(&pinned_lock);
        pinned_range **link = find_pinned(memory, 1);
        pinned_range *range = *link;
        if (range)
            *link = range->next;
        pthread_mutex_unlock(&pinned_lock);
        free(range);
    }
    free(memory);
    ffl_test_count_object(-1);
}

static bool test_is_pinned(ffl_context *context, const void *memory, int64_t bytes)
{
    (void)context;
    pthread_mutex_lock(&pinned_lock);
    const bool is_pinned = *find_pinned(memory, bytes) != NULL;
    pthread_mutex_unlock(&pinned_lock);
    return is_pinned;
}

static fftflow_status test_submit(ffl_queue *queue)
{
    (void)queue;
    return ffl_test_may_fail(FFTFLOW_ERROR_DEVICE, "submitting work");
}

/* The application's stream is the host itself. */
static fftflow_status test_follow_stream(ffl_queue *queue, void *stream)
{
    (void)queue, (void)stream;
    return ffl_test_may_fail(FFTFLOW_ERROR_DEVICE, "following a stream");
}

static fftflow_status test_lead_stream(ffl_queue *queue, void *stream)
{
    (void)stream;
    return ffl_test_queue_sync(queue);
}

static fftflow_status test_plan_new(ffl_context *context, const ffl_plan_spec *spec,
                                    ffl_plan **plan)
{
    FFL_TRY(ffl_test_may_fail(FFTFLOW_ERROR_DEVICE, "planning"));
    FFL_TRY(ffl_cpu_plan_new(context, spec, 1, plan));
    ffl_test_count_object(1);
    return FFTFLOW_OK;
}

static void test_plan_free(ffl_plan *plan)
{
    ffl_cpu_plan_free(plan);
    ffl_test_count_object(-1);
}

static fftflow_status test_join_new(ffl_context *context, const ffl_join_spec *spec,
                                    ffl_join **join)
{
    *join = NULL;
    FFL_TRY(ffl_test_may_fail(FFTFLOW_ERROR_DEVICE, "joining"));
    FFL_TRY(ffl_cpu_join_new(context, spec, 1, join));
    if (*join)
        ffl_test_count_object(1);
    return FFTFLOW_OK;
}

static void test_join_free(ffl_join *join)
{
    ffl_cpu_join_free(join);
    ffl_test_count_object(-1);
}

const ffl_backend ffl_module_backend = {
    .open = test_open,
    .close = test_close,
    .available_memory = test_available_memory,
    .allocate = test_allocate,
    .release = test_release,
    .is_pinned = test_is_pinned,
    .queue_new = ffl_test_queue_new,
    .queue_free = ffl_test_queue_free,
    .queue_sync = ffl_test_queue_sync,
    .copy = ffl_test_copy,
    .copy_rows = ffl_test_copy_rows,
    .run = ffl_test_run,
    .submit = test_submit,
    .record = ffl_test_record,
    .await = ffl_test_await,
    .follow_stream = test_follow_stream,
    .lead_stream = test_lead_stream,
    .event_new = ffl_test_event_new,
    .event_free = ffl_test_event_free,
    .event_sync = ffl_test_event_sync,
    .event_query = ffl_test_event_query,
    .plan_new = test_plan_new,
    .plan_free = test_plan_free,
    .join_new = test_join_new,
    .join_free = test_join_free,
};
