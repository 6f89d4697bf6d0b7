/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which build of the kernels does an operation, or makes a join. */
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/cpu.h"
#include "backends/cpu/dispatch.h"

/* Shorter transforms do not fill the vectors of AVX-512. */
#define LEAST_WIDE_BLOCK 64
#define MANY_STREAMS 32
/* About a millisecond of work. */
#define MOST_CLIP_SAMPLES (1 << 19)

static const ffl_cpu_kernels *kernels_for(fftflow_format precision, bool may_be_wide)
{
    const bool is_f32 = precision == FFTFLOW_F32;

    /* The test back end keeps to the plain kernels, so that the suites cover both. */
#if defined(__x86_64__) && !defined(FFL_PLAIN_KERNELS)
    if (may_be_wide && __builtin_cpu_supports("avx512f"))
        return is_f32 ? &ffl_cpu_kernels_avx512_32 : &ffl_cpu_kernels_avx512_64;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return is_f32 ? &ffl_cpu_kernels_avx2_32 : &ffl_cpu_kernels_avx2_64;
#endif
    (void)may_be_wide;
    return is_f32 ? &ffl_cpu_kernels_plain_32 : &ffl_cpu_kernels_plain_64;
}

/* A core stays slow for a while after AVX-512, which costs the decoding of the next clip more. */
static bool is_batch_of_clips(const ffl_join_spec *spec)
{
    return spec->expected_streams >= MANY_STREAMS && spec->expected_frames > 0 &&
           spec->expected_frames <= MOST_CLIP_SAMPLES / spec->channels &&
           spec->kind != FFL_JOIN_MATRIX;
}

static ffl_cpu_join_maker *maker_of(const ffl_join_spec *spec)
{
    const ffl_cpu_kernels *kernels = kernels_for(spec->precision, !is_batch_of_clips(spec));

    switch (spec->kind) {
    case FFL_JOIN_PAIRS:
    case FFL_JOIN_MATRIX:
        return kernels->convolution_new;
    case FFL_JOIN_PHASES:
        return kernels->phase_matrix_new;
    default:
        return kernels->short_time_new;
    }
}

fftflow_status ffl_cpu_join_new(ffl_context *context, const ffl_join_spec *spec, int threads,
                                ffl_join **join)
{
    ffl_cpu_join *made = NULL;
    const fftflow_status status = spec->decimation || spec->detrends
                                      ? FFTFLOW_OK
                                      : maker_of(spec)(context, spec, threads, &made);

    *join = NULL;
    if (made && status == FFTFLOW_OK)
        *join = &made->base;
    else if (made)
        ffl_cpu_join_free(&made->base);
    return status;
}

void ffl_cpu_join_free(ffl_join *join)
{
    ffl_cpu_join *own = (ffl_cpu_join *)join;

    if (own->plan)
        ffl_cpu_plan_free(own->plan);
    free(own->tables);
    free(own);
}

static const ffl_join *join_of(const ffl_op *op)
{
    switch (op->kind) {
    case FFL_OP_LOAD_FILTERS:
        return op->load_filters.join;
    case FFL_OP_OVERLAP_SAVE:
        return op->overlap_save.join;
    case FFL_OP_FRAMES:
        return op->frames.join;
    default:
        return NULL;
    }
}

/* It goes by the plan alone, since the order of a block's bins goes by the width of a vector. */
static bool may_be_wide(const ffl_op *op)
{
    switch (op->kind) {
    case FFL_OP_BLOCK_FORWARD:
        return op->block_forward.plan->spec.size >= LEAST_WIDE_BLOCK;
    case FFL_OP_BLOCK_INVERSE:
        return op->block_inverse.plan->spec.size >= LEAST_WIDE_BLOCK;
    case FFL_OP_MULTIPLY_INVERSE:
        return op->multiply_inverse.inverse.plan->spec.size >= LEAST_WIDE_BLOCK;
    default:
        return kernels_for(op->precision, true)->ops[op->kind];
    }
}

void ffl_cpu_run(const ffl_op *op, ffl_workers *workers)
{
    const ffl_cpu_join *join = (const ffl_cpu_join *)join_of(op);

    if (join)
        join->run(op, workers);
    else
        kernels_for(op->precision, may_be_wide(op))->ops[op->kind](op, workers);
}
