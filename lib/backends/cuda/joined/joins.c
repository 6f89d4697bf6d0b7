/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/joined/joins.h"

#include <stdlib.h>

#include "backends/cuda/joined/convolution.h"
#include "backends/cuda/joined/frames.h"
#include "backends/cuda/joined/overlap_save.h"
#include "backends/cuda/joined/short_time.h"

static bool is_convolution(const ffl_join_spec *spec)
{
    return spec->kind == FFL_JOIN_PAIRS || spec->kind == FFL_JOIN_MATRIX;
}

static fftflow_status fill_join(ffl_cuda_join *join, bool *is_usable)
{
    const bool convolves = is_convolution(&join->base.spec);

    *is_usable = convolves ? ffl_design_convolution(join) : ffl_design_frames(join);
    if (!*is_usable)
        return FFTFLOW_OK;
    FFL_TRY(ffl_cuda_enter(join->base.context));
    for (ffl_phase *phase = join->phases; phase < join->phases + FFL_MOST_PHASES; phase++) {
        if (!phase->spec.file)
            continue;
        FFL_TRY(ffl_kernel_new((const ffl_cuda_context *)join->base.context, &phase->spec,
                               &phase->kernel));
        *is_usable = phase->kernel;
        if (!*is_usable)
            return FFTFLOW_OK;
    }
    if (join->is_bin_major)
        FFL_TRY(ffl_blas_new(&join->blas));
    return convolves ? ffl_make_convolution_tables(join) : ffl_make_frame_tables(join);
}

fftflow_status ffl_cuda_join_new(ffl_context *context, const ffl_join_spec *spec, ffl_join **join)
{
    bool is_usable = false;

    if (!((const ffl_cuda_context *)context)->fuses)
        return FFTFLOW_OK;

    ffl_cuda_join *made = calloc(1, sizeof *made);
    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->base = (ffl_join){context, *spec};

    const fftflow_status status = fill_join(made, &is_usable);
    if (status == FFTFLOW_OK && is_usable)
        *join = &made->base;
    else
        ffl_cuda_join_free(&made->base);
    return status;
}

void ffl_cuda_join_free(ffl_join *join)
{
    ffl_cuda_join *own = (ffl_cuda_join *)join;

    ffl_cuda_enter_to_free(join->context);
    for (ffl_phase *phase = own->phases; phase < own->phases + FFL_MOST_PHASES; phase++) {
        ffl_release(join->context, FFL_ON_DEVICE, phase->twiddles);
        ffl_release(join->context, FFL_ON_DEVICE, phase->twists);
        ffl_kernel_free(phase->kernel);
    }
    ffl_blas_free(own->blas);
    free(own);
}

fftflow_status ffl_cuda_run_joined(const ffl_op *op, cudaStream_t stream)
{
    if (op->kind == FFL_OP_LOAD_FILTERS)
        return ffl_run_load_filters(&op->load_filters, stream);
    if (op->kind == FFL_OP_OVERLAP_SAVE)
        return ffl_run_overlap_save(&op->overlap_save, stream);
    return ffl_run_frames(&op->frames, stream);
}
