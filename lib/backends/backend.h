/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The table that a back end fills in. Arguments are checked above it. Work on a queue runs in
 * order and later, and queues are ordered only by events. Any thread may use a context, an event or
 * a queue that only copies. A queue that runs operations, and a plan, serve one thread at a time.
 */
#ifndef FFL_BACKENDS_BACKEND_H
#define FFL_BACKENDS_BACKEND_H

#include <string.h>

#include "backends/ops.h"
#include "base/error.h"
#include "base/workers.h"

typedef struct ffl_backend ffl_backend;

/* What suits a device, for the stages and the chain to choose their sizes by. */
typedef struct ffl_tuning {
    int64_t slot_bytes;      /* a slot that makes the cost of starting it small */
    int64_t most_slot_bytes; /* how far a stage may raise that */
    int64_t scratch_bytes;   /* how much one operation should leave for the next */
    int64_t best_block;      /* past this, transforms get slower */
    int64_t best_partitions; /* up to this many are cheaper than a longer block */
} ffl_tuning;

/* A back end's own structs begin with these four. */

typedef struct ffl_context {
    const ffl_backend *backend;
    char name[256];
    int64_t device_count;
    int64_t memory_bytes;
    bool is_host; /* device memory is host memory, and work is done when its call returns */
    ffl_tuning tuning;
} ffl_context;

typedef struct ffl_queue {
    ffl_context *context;
} ffl_queue;

/* It stands for the work before its latest record. One never recorded has passed. */
typedef struct ffl_event {
    ffl_context *context;
} ffl_event;

typedef enum ffl_transform {
    FFL_TRANSFORM_BLOCKS, /* both ways */
    FFL_TRANSFORM_ANALYSE,
    FFL_TRANSFORM_SYNTHESISE,
    FFL_TRANSFORM_PERIODOGRAM,
    FFL_TRANSFORM_FOLD,
} ffl_transform;

typedef struct ffl_plan_spec {
    ffl_transform transform;
    fftflow_format precision;
    int64_t size;
    bool iq;
    int64_t batch; /* the transforms in a usual operation; any number works */
    bool is_whole; /* for FFL_OP_WHOLE alone, which does exactly `batch` of them */
} ffl_plan_spec;

struct ffl_plan {
    ffl_context *context;
    ffl_plan_spec spec;
    int64_t device_bytes;
    const char *method; /* static, and for people: what does its transforms */
};

typedef enum ffl_place {
    FFL_ON_DEVICE,
    FFL_PINNED, /* host memory that operations can also address, slowly */
} ffl_place;

/* Rows of `bytes` each, that start a pitch of bytes apart. */
typedef struct ffl_rows_copy {
    char *to;
    int64_t to_pitch;
    const char *from;
    int64_t from_pitch;
    int64_t rows;
    int64_t bytes;
} ffl_rows_copy;

/* On the host. */
static inline void ffl_copy_row(const ffl_rows_copy *copy, int64_t row)
{
    memcpy(copy->to + row * copy->to_pitch, copy->from + row * copy->from_pitch,
           (size_t)copy->bytes);
}

struct ffl_backend {
    fftflow_status (*open)(int64_t index, int threads, ffl_context **context);
    void (*close)(ffl_context *context);

    fftflow_status (*available_memory)(ffl_context *context, int64_t *bytes);
    fftflow_status (*allocate)(ffl_context *context, ffl_place place, int64_t bytes, void **memory);
    /* No work may still use it. */
    void (*release)(ffl_context *context, ffl_place place, void *memory);
    bool (*is_pinned)(ffl_context *context, const void *memory, int64_t bytes);

    /* With no `workers`, host work stays on the calling thread. Freeing lets its work end. */
    fftflow_status (*queue_new)(ffl_context *context, ffl_workers *workers, ffl_queue **queue);
    void (*queue_free)(ffl_queue *queue);
    fftflow_status (*queue_sync)(ffl_queue *queue);
    /* One side is device memory, and the other pinned. */
    fftflow_status (*copy)(ffl_queue *queue, void *to, const void *from, int64_t bytes);
    fftflow_status (*copy_rows)(ffl_queue *queue, const ffl_rows_copy *copy);
    fftflow_status (*run)(ffl_queue *queue, const ffl_op *op);
    /* A queue may hold operations back until this, or until any call on it but `run`. */
    fftflow_status (*submit)(ffl_queue *queue);
    fftflow_status (*record)(ffl_queue *queue, ffl_event *event);
    fftflow_status (*await)(ffl_queue *queue, ffl_event *event);
    /* Order the queue after an application's stream, and the stream after the queue. */
    fftflow_status (*follow_stream)(ffl_queue *queue, void *stream);
    fftflow_status (*lead_stream)(ffl_queue *queue, void *stream);

    /* A wait on an event that `spins` never sleeps. */
    fftflow_status (*event_new)(ffl_context *context, bool spins, ffl_event **event);
    void (*event_free)(ffl_event *event);
    fftflow_status (*event_sync)(ffl_event *event);
    /* FFTFLOW_OK where it has passed, and FFTFLOW_AGAIN where not. */
    fftflow_status (*event_query)(ffl_event *event);

    fftflow_status (*plan_new)(ffl_context *context, const ffl_plan_spec *spec, ffl_plan **plan);
    void (*plan_free)(ffl_plan *plan);

    /* Leaves `*join` NULL to decline. A back end that always would may lack both. */
    fftflow_status (*join_new)(ffl_context *context, const ffl_join_spec *spec, ffl_join **join);
    void (*join_free)(ffl_join *join);
};

/* Calls a function of the table on the context, or on the queue, event or plan, that it takes. */
#define FFL_CALL(context, function, ...) (context)->backend->function(context, __VA_ARGS__)
#define FFL_ON(handle, function, ...) (handle)->context->backend->function(handle, __VA_ARGS__)

static inline fftflow_status ffl_queue_submit(ffl_queue *queue)
{
    return queue->context->backend->submit(queue);
}

static inline fftflow_status ffl_queue_sync(ffl_queue *queue)
{
    return queue->context->backend->queue_sync(queue);
}

static inline fftflow_status ffl_event_sync(ffl_event *event)
{
    return event->context->backend->event_sync(event);
}

static inline fftflow_status ffl_event_query(ffl_event *event)
{
    return event->context->backend->event_query(event);
}

/* These accept NULL. */

static inline void ffl_release(ffl_context *context, ffl_place place, void *memory)
{
    if (memory)
        FFL_CALL(context, release, place, memory);
}

static inline void ffl_queue_free(ffl_queue *queue)
{
    if (queue)
        queue->context->backend->queue_free(queue);
}

static inline void ffl_event_free(ffl_event *event)
{
    if (event)
        event->context->backend->event_free(event);
}

static inline void ffl_plan_free(ffl_plan *plan)
{
    if (plan)
        plan->context->backend->plan_free(plan);
}

static inline void ffl_join_free(ffl_join *join)
{
    if (join)
        join->context->backend->join_free(join);
}

#endif
