/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/test/schedule.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/cpu.h"
#include "backends/test/controls.h"

typedef struct test_queue test_queue;

/* The point in a queue where `count` entries have run. It keeps the queue's struct alive. */
typedef struct mark {
    test_queue *queue;
    int64_t count;
} mark;

typedef struct entry {
    struct entry *next;
    enum {
        ENTRY_COPY,
        ENTRY_OP,
        ENTRY_AWAIT
    } kind;
    ffl_rows_copy copy;
    ffl_op op;
    mark awaited;
} entry;

struct test_queue {
    ffl_queue base;
    int references;
    entry *first;
    entry *last;
    int64_t added;
    int64_t done;
};

typedef struct test_event {
    ffl_event base;
    mark recorded;
} test_event;

static pthread_mutex_t schedule_lock = PTHREAD_MUTEX_INITIALIZER;

static mark keep_mark(mark point)
{
    if (point.queue)
        point.queue->references++;
    return point;
}

static void drop_mark(mark point)
{
    if (point.queue && --point.queue->references == 0)
        free(point.queue);
}

static void run_up_to(mark point)
{
    test_queue *queue = point.queue;

    while (queue && queue->done < point.count) {
        entry *next = queue->first;

        if (next->kind == ENTRY_COPY) {
            for (int64_t row = 0; row < next->copy.rows; row++)
                ffl_copy_row(&next->copy, row);
        } else if (next->kind == ENTRY_OP) {
            ffl_cpu_run(&next->op, NULL);
        } else {
            run_up_to(next->awaited);
        }
        queue->first = next->next;
        queue->done++;
        drop_mark(next->awaited);
        free(next);
    }
}

static fftflow_status add_entry(ffl_queue *queue, const char *call, entry value,
                                const test_event *awaited)
{
    test_queue *own = (test_queue *)queue;

    FFL_TRY(ffl_test_may_fail(FFTFLOW_ERROR_DEVICE, call));

    entry *added = malloc(sizeof *added);
    if (!added)
        return FFL_OUT_OF_MEMORY();
    *added = value;
    pthread_mutex_lock(&schedule_lock);
    if (awaited && awaited->recorded.queue != own)
        added->awaited = keep_mark(awaited->recorded);
    *(own->first ? &own->last->next : &own->first) = added;
    own->last = added;
    own->added++;
    pthread_mutex_unlock(&schedule_lock);
    return FFTFLOW_OK;
}

fftflow_status ffl_test_queue_new(ffl_context *context, ffl_workers *workers, ffl_queue **queue)
{
    (void)workers;
    FFL_TRY(ffl_test_may_fail(FFTFLOW_ERROR_DEVICE, "making a queue"));

    test_queue *made = malloc(sizeof *made);
    if (!made)
        return FFL_OUT_OF_MEMORY();
    *made = (test_queue){{context}, .references = 1};
    *queue = &made->base;
    ffl_test_count_object(1);
    return FFTFLOW_OK;
}

void ffl_test_queue_free(ffl_queue *queue)
{
    test_queue *own = (test_queue *)queue;

    pthread_mutex_lock(&schedule_lock);
    run_up_to((mark){own, own->added});
    drop_mark((mark){own});
    pthread_mutex_unlock(&schedule_lock);
    ffl_test_count_object(-1);
}

/* As on a GPU, a wait that fails leaves nothing running. */
fftflow_status ffl_test_queue_sync(ffl_queue *queue)
{
    test_queue *own = (test_queue *)queue;

    pthread_mutex_lock(&schedule_lock);
    run_up_to((mark){own, own->added});
    pthread_mutex_unlock(&schedule_lock);
    return ffl_test_may_fail(FFTFLOW_ERROR_DEVICE, "waiting for a queue");
}

fftflow_status ffl_test_copy_rows(ffl_queue *queue, const ffl_rows_copy *copy)
{
    return add_entry(queue, "a copy", (entry){.kind = ENTRY_COPY, .copy = *copy}, NULL);
}

fftflow_status ffl_test_copy(ffl_queue *queue, void *to, const void *from, int64_t bytes)
{
    return ffl_test_copy_rows(queue,
                              &(ffl_rows_copy){.to = to, .from = from, .rows = 1, .bytes = bytes});
}

fftflow_status ffl_test_run(ffl_queue *queue, const ffl_op *op)
{
    return add_entry(queue, "a launch", (entry){.kind = ENTRY_OP, .op = *op}, NULL);
}

fftflow_status ffl_test_await(ffl_queue *queue, ffl_event *event)
{
    return add_entry(queue, "joining queues", (entry){.kind = ENTRY_AWAIT}, (test_event *)event);
}

fftflow_status ffl_test_record(ffl_queue *queue, ffl_event *event)
{
    test_queue *own = (test_queue *)queue;
    mark *recorded = &((test_event *)event)->recorded;

    FFL_TRY(ffl_test_may_fail(FFTFLOW_ERROR_DEVICE, "recording an event"));
    pthread_mutex_lock(&schedule_lock);
    const mark before = *recorded;
    *recorded = keep_mark((mark){own, own->added});
    drop_mark(before);
    pthread_mutex_unlock(&schedule_lock);
    return FFTFLOW_OK;
}

fftflow_status ffl_test_event_new(ffl_context *context, bool spins, ffl_event **event)
{
    (void)spins;
    FFL_TRY(ffl_test_may_fail(FFTFLOW_ERROR_DEVICE, "making an event"));

    test_event *made = malloc(sizeof *made);
    if (!made)
        return FFL_OUT_OF_MEMORY();
    *made = (test_event){{context}};
    *event = &made->base;
    ffl_test_count_object(1);
    return FFTFLOW_OK;
}

void ffl_test_event_free(ffl_event *event)
{
    pthread_mutex_lock(&schedule_lock);
    drop_mark(((test_event *)event)->recorded);
    pthread_mutex_unlock(&schedule_lock);
    free(event);
    ffl_test_count_object(-1);
}

fftflow_status ffl_test_event_sync(ffl_event *event)
{
    pthread_mutex_lock(&schedule_lock);
    run_up_to(((test_event *)event)->recorded);
    pthread_mutex_unlock(&schedule_lock);
    return ffl_test_may_fail(FFTFLOW_ERROR_DEVICE, "waiting for an event");
}

fftflow_status ffl_test_event_query(ffl_event *event)
{
    const mark *recorded = &((test_event *)event)->recorded;

    FFL_TRY(ffl_test_may_fail(FFTFLOW_ERROR_DEVICE, "asking after an event"));
    pthread_mutex_lock(&schedule_lock);
    const bool has_passed = !recorded->queue || recorded->queue->done >= recorded->count;
    pthread_mutex_unlock(&schedule_lock);
    return has_passed ? FFTFLOW_OK : FFTFLOW_AGAIN;
}
