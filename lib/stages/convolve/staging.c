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

fftflow_status ffl_stage_and_run(const ffl_staging *staging, const ffl_op *op, ffl_workers *workers,
                                 ffl_queue *queue)
{
    gather job = {*staging, op->precision,
                  ffl_round_up(ffl_ceil_div(TASK_VALUES, staging->ring.rows), RUN_TAPS)};

    ffl_workers_run(workers, ffl_ceil_div(staging->taps, job.task_taps), gather_task, &job);

    const fftflow_status queued = FFL_ON(queue, run, op);
    const fftflow_status synced = ffl_queue_sync(queue);
    return queued == FFTFLOW_OK ? synced : queued;
}
