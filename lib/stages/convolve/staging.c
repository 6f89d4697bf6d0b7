/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/convolve/staging.h"

#include <string.h>

/* Taps copied from one kernel before the next, so that both sides use whole cache lines. */
#define RUN_TAPS 64
#define TASK_VALUES 65536

typedef struct gather {
    ffl_staging staging;
    fftflow_format precision;
    int64_t task_taps;
} gather;

/* Gives the taps of a row from `first` on, which are zero outside its kernel. */
static void read_run(const ffl_staging *staging, int64_t row, int64_t first, int64_t count,
                     double values[RUN_TAPS])
{
    const ffl_kernel kernel = staging->kernels[row] ? *staging->kernels[row] : (ffl_kernel){0};
    const double scale = staging->scale * kernel.sign;
    const int64_t offset = staging->first_tap + first - kernel.begin;
    const int64_t begin = ffl_clamp(-offset, 0, count);
    const int64_t end = ffl_clamp(kernel.end - kernel.begin - offset, begin, count);

    if (end - begin < count)
        memset(values, 0, RUN_TAPS * sizeof *values);
    if (kernel.format == FFTFLOW_F32) {
        for (int64_t i = begin; i < end; i++)
            values[i] = scale * ((const float *)kernel.taps)[(offset + i) * kernel.stride];
    } else {
        for (int64_t i = begin; i < end; i++)
            values[i] = scale * ((const double *)kernel.taps)[(offset + i) * kernel.stride];
    }
}

static void gather_run(const gather *job, int64_t row, int64_t first, int64_t end)
{
    const ffl_ring *ring = &job->staging.ring;
    const int64_t at = row * ring->capacity + first;
    double values[RUN_TAPS];

    read_run(&job->staging, row, first, end - first, values);
    if (job->precision == FFTFLOW_F32) {
        for (int64_t i = 0; i < end - first; i++)
            ((float *)ring->data)[at + i] = (float)values[i];
    } else {
        memcpy((double *)ring->data + at, values, (size_t)(end - first) * sizeof *values);
    }
}

static void gather_task(void *context, int64_t task, int worker)
{
    const gather *job = context;
    const int64_t end = ffl_min(job->staging.taps, (task + 1) * job->task_taps);

    (void)worker;
    for (int64_t first = task * job->task_taps; first < end; first += RUN_TAPS) {
        for (int64_t row = 0; row < job->staging.ring.rows; row++)
            gather_run(job, row, first, ffl_min(end, first + RUN_TAPS));
    }
}

static int64_t distance(const ffl_kernel *from, const ffl_kernel *to)
{
    return ((const char *)to->taps - (const char *)from->taps) / ffl_format_size(from->format);
}

/* The rows from `first` on that one operation can fill. The kernels are all of one array. */
static ffl_import_op import_rows(const ffl_staging *staging, int64_t first,
                                 fftflow_format precision)
{
    const ffl_kernel *const *kernels = staging->kernels + first;
    const ffl_kernel kernel = kernels[0] ? *kernels[0] : (ffl_kernel){0};
    int64_t rows = 1;

    while (first + rows < staging->ring.rows && kernels[0] && kernels[rows] &&
           kernels[rows]->sign == kernel.sign &&
           distance(kernels[0], kernels[rows]) == rows * distance(kernels[0], kernels[1]))
        rows++;
    return (ffl_import_op){
        .from = kernel.taps,
        .format = kernel.format,
        .to = ffl_ring_rows(staging->ring, first, rows, precision).data,
        .shape = {1, 1, rows, staging->ring.capacity},
        .strides = {0, 0, rows > 1 ? distance(kernels[0], kernels[1]) : 0, kernel.stride},
        .first = staging->first_tap,
        .length = kernel.end,
        .scale = staging->scale * kernel.sign};
}

static fftflow_status import_and_run(const ffl_staging *staging, const ffl_op *op, ffl_queue *queue)
{
    for (int64_t row = 0; row < staging->ring.rows;) {
        const ffl_op import = {FFL_OP_IMPORT, op->precision,
                               .imported = import_rows(staging, row, op->precision)};

        FFL_TRY(FFL_ON(queue, run, &import));
        row += import.imported.shape[2];
    }
    return FFL_ON(queue, run, op);
}

fftflow_status ffl_stage_and_run(const ffl_staging *staging, const ffl_op *op,
                                 const ffl_loader *loader)
{
    gather job = {*staging, op->precision,
                  ffl_round_up(ffl_ceil_div(TASK_VALUES, staging->ring.rows), RUN_TAPS)};

    if (loader->place == FFL_ON_DEVICE)
        return import_and_run(staging, op, loader->queue);
    ffl_workers_run(loader->workers, ffl_ceil_div(staging->taps, job.task_taps), gather_task, &job);
    FFL_TRY(FFL_ON(loader->queue, run, op));
    return ffl_queue_sync(loader->queue);
}

fftflow_status ffl_loader_reserve(ffl_loader *loader, int64_t bytes)
{
    ffl_context *context = loader->queue->context;

    if (bytes <= loader->bytes)
        return FFTFLOW_OK;
    FFL_TRY(ffl_queue_sync(loader->queue));
    ffl_release(context, loader->place, loader->memory);
    loader->memory = NULL;
    loader->bytes = 0;
    FFL_TRY(FFL_CALL(context, allocate, loader->place, bytes, &loader->memory));
    loader->bytes = bytes;
    return FFTFLOW_OK;
}

void ffl_loader_close(ffl_loader *loader)
{
    ffl_context *context = loader->queue ? loader->queue->context : NULL;

    ffl_queue_free(loader->queue);
    ffl_release(context, loader->place, loader->memory);
    *loader = (ffl_loader){0};
}
