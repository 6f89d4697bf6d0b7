/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_CUDA_PLAN_H
#define FFL_CUDA_PLAN_H

#include "backends/cuda/context.h"
#include "backends/cuda/launch.h"

#define FFL_MAX_RUNGS 4

typedef struct ffl_cuda_plan {
    ffl_plan base;
    void *twists;
    void *twiddles; /* only a fused plan has them */
    ffl_fused fused;
    ffl_fused_launcher *launch_fused;

    /*
     * A cuFFT plan has a fixed batch, so there is a ladder of them, the largest first. A batch
     * takes the smallest that holds it.
     */
    struct {
        cufftHandle handle;
        int64_t batch;
    } rungs[FFL_MAX_RUNGS];
    int rung_count;
    cufftType type;
    void *work_area;
    void *before; /* cuFFT's input, and for a complex transform its output too */
    void *after;
} ffl_cuda_plan;

fftflow_status ffl_cuda_plan_new(ffl_context *context, const ffl_plan_spec *spec, ffl_plan **plan);
void ffl_cuda_plan_free(ffl_plan *plan);

#endif
