/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/convolve/staging.h"

/* Taps copied from one kernel before the next, so that both sides use whole cache lines. */
#define RUN_TAPS 16
#define TASK_VALUES 65536

typedef struct gather {
    ffl_staging staging;
    fftflow_format precision;
    int64_t task_taps;
} gather;

static void gather_run(const gather *job, int64_t row, int64_t first, int64_t end)
{
    const ffl_staging *staging = &job->staging;
    const ffl_kernel kernel = staging->kernels[row] ? *staging->kernels[row] : (ffl_kernel){0};
    const double scale = staging->scale * kernel.sign;

    for (int64_t i = first; i < end; i++) {
        const int64_t tap = staging->first_tap + i;
        const int64_t index = (tap - kernel.begin) * kernel.stride;
        double value = 0;

        if (tap >= kernel.begin && tap < kernel.end)
            value = scale * (kernel.format == FFTFLOW_F32 ? ((const float *)kernel.taps)[index]
                                                          : ((const double *)kernel.taps)[index]);
        if (job->precision == FFTFLOW_F32)
            ((float *)staging->ring.data)[row * staging->ring.capacity + i] = (float)value;
        else
            ((double *)staging->ring.data)[row * staging->ring.capacity + i] = value;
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
