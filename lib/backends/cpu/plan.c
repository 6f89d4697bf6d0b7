/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cpu/plan.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "backends/cpu/cpu.h"

#define LARGEST_LEAF 1024
#define SCRATCH_SLACK 1024
/* Roots that are made from one sine and cosine, which take longer than a short job does. */
#define ROOT_GROUP 64

static fftflow_status new_phasors(const ffl_cpu_plan *plan, int64_t count, ffl_phasors *table)
{
    const int64_t bytes = count * ffl_format_size(plan->base.spec.precision);

    table->cosines = ffl_cpu_allocate(2 * bytes);
    if (!table->cosines)
        return FFTFLOW_ERROR_MEMORY;
    table->sines = (char *)table->cosines + bytes;
    return FFTFLOW_OK;
}

static void set_phasor(const ffl_cpu_plan *plan, ffl_phasors table, int64_t index,
                       double complex value)
{
    if (plan->base.spec.precision == FFTFLOW_F32) {
        ((float *)table.cosines)[index] = (float)creal(value);
        ((float *)table.sines)[index] = (float)cimag(value);
    } else {
        ((double *)table.cosines)[index] = creal(value);
        ((double *)table.sines)[index] = cimag(value);
    }
}

/* The whole is modulo X^size - i. A node's halves are modulo X^half - root and X^half + root. */
static double root_angle(int64_t node)
{
    return node == 1 ? M_PI / 4 : root_angle(node / 2) / 2 + (double)(node % 2) * M_PI / 2;
}

/* Within a group, each root is the first one turned by an angle that goes by its place alone. */
static void fill_roots(ffl_cpu_plan *plan, int64_t nodes)
{
    double complex turns[ROOT_GROUP];

    for (int64_t i = 0; i < ROOT_GROUP; i++) {
        turns[i] = cexp(I * (root_angle(ROOT_GROUP + i) - root_angle(ROOT_GROUP)));
        if (i > 0 && i < nodes)
            set_phasor(plan, plan->roots, i, cexp(I * root_angle(i)));
    }
    for (int64_t first = ROOT_GROUP; first < nodes; first += ROOT_GROUP) {
        const double complex root = cexp(I * root_angle(first));

        for (int64_t i = 0; i < ROOT_GROUP; i++)
            set_phasor(plan, plan->roots, first + i, root * turns[i]);
    }
}

static void fill_twists(ffl_cpu_plan *plan, int64_t leaves)
{
    for (int64_t leaf = 0; leaf < leaves; leaf++) {
        const double step = 2 * root_angle(leaves + leaf) / (double)plan->leaf;

        for (int64_t i = 0; i < plan->leaf; i++)
            set_phasor(plan, plan->twists, leaf * plan->leaf + i, cexp(I * step * (double)i));
    }
}

static fftflow_status new_fft(ffl_cpu_plan *plan, ffl_fft_kind kind, int64_t size, ffl_fft **fft)
{
    return ffl_fft_new(kind, plan->base.spec.precision, size, ffl_cpu_scratch(plan, 0, 0),
                       ffl_cpu_scratch(plan, 0, 1), fft);
}

static fftflow_status plan_blocks(ffl_cpu_plan *plan)
{
    const ffl_plan_spec *spec = &plan->base.spec;

    plan->leaf = spec->size;
    while (plan->leaf > LARGEST_LEAF && plan->leaf / 2 % FFL_BIN_GROUP == 0 && plan->leaf % 2 == 0)
        plan->leaf /= 2;

    const bool is_own = spec->size == ffl_ceil_pow2(spec->size);
    const int64_t nodes = is_own ? spec->size : spec->size / plan->leaf;

    FFL_TRY(new_phasors(plan, nodes, &plan->roots));
    fill_roots(plan, nodes);
    if (is_own)
        return FFTFLOW_OK;
    FFL_TRY(new_phasors(plan, spec->size, &plan->twists));
    fill_twists(plan, nodes);
    FFL_TRY(new_fft(plan, FFL_FFT_FORWARD, plan->leaf, &plan->forward));
    return new_fft(plan, FFL_FFT_INVERSE, plan->leaf, &plan->inverse);
}

static fftflow_status fill_plan(ffl_cpu_plan *plan, int threads)
{
    const ffl_plan_spec *spec = &plan->base.spec;

    plan->scratch_bytes =
        ffl_round_up(2 * spec->size * ffl_format_size(spec->precision), 64) + SCRATCH_SLACK;
    plan->lanes = spec->is_whole ? ffl_min(threads, spec->batch) : threads;
    plan->base.device_bytes = 2 * plan->scratch_bytes * plan->lanes;
    plan->scratch = ffl_cpu_allocate(plan->base.device_bytes);
    if (!plan->scratch)
        return FFTFLOW_ERROR_MEMORY;
    if (spec->transform == FFL_TRANSFORM_BLOCKS)
        return plan_blocks(plan);
    if (spec->transform != FFL_TRANSFORM_SYNTHESISE)
        return new_fft(plan, spec->iq ? FFL_FFT_FORWARD : FFL_FFT_FROM_REAL, spec->size,
                       &plan->forward);
    return new_fft(plan, spec->iq ? FFL_FFT_INVERSE : FFL_FFT_TO_REAL, spec->size, &plan->inverse);
}

fftflow_status ffl_cpu_plan_new(ffl_context *context, const ffl_plan_spec *spec, int threads,
                                ffl_plan **plan)
{
    ffl_cpu_plan *made = calloc(1, sizeof *made);

    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->base = (ffl_plan){context, *spec};

    const fftflow_status status = fill_plan(made, threads);
    made->base.method = made->forward || made->inverse ? ffl_fft_library : "our own vector FFT";
    if (status == FFTFLOW_OK)
        *plan = &made->base;
    else
        ffl_cpu_plan_free(&made->base);
    return status;
}

void ffl_cpu_plan_free(ffl_plan *plan)
{
    ffl_cpu_plan *own = (ffl_cpu_plan *)plan;

    ffl_fft_free(own->forward);
    ffl_fft_free(own->inverse);
    free(own->roots.cosines);
    free(own->twists.cosines);
    free(own->scratch);
    free(own);
}
