/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cpu/plan.h"

#include <math.h>
#include <stdlib.h>

#include "backends/cpu/cpu.h"

#define LARGEST_LEAF 1024
#define SCRATCH_SLACK 1024

static fftflow_status new_phasors(const ffl_cpu_plan *plan, int64_t count, ffl_phasors *table)
{
    const int64_t bytes = count * ffl_format_size(plan->base.spec.precision);

    table->cosines = ffl_cpu_allocate(2 * bytes);
    if (!table->cosines)
        return FFTFLOW_ERROR_MEMORY;
    table->sines = (char *)table->cosines + bytes;
    return FFTFLOW_OK;
}

static void set_phasor(const ffl_cpu_plan *plan, ffl_phasors table, int64_t index, double angle)
{
    if (plan->base.spec.precision == FFTFLOW_F32) {
        ((float *)table.cosines)[index] = (float)cos(angle);
        ((float *)table.sines)[index] = (float)sin(angle);
    } else {
        ((double *)table.cosines)[index] = cos(angle);
        ((double *)table.sines)[index] = sin(angle);
    }
}

/* Node `node` has `size` terms from `offset`, modulo X^size - exp(i * angle). */
static void fill_tables(ffl_cpu_plan *plan, int64_t node, int64_t offset, int64_t size,
                        double angle)
{
    if (plan->twists.cosines && size == plan->leaf) {
        for (int64_t i = 0; i < size; i++)
            set_phasor(plan, plan->twists, offset + i, angle * (double)i / (double)size);
    } else if (size > 1) {
        set_phasor(plan, plan->roots, node, angle / 2);
        fill_tables(plan, 2 * node, offset, size / 2, angle / 2);
        fill_tables(plan, 2 * node + 1, offset + size / 2, size / 2,
                    angle / 2 + (angle > 0 ? -M_PI : M_PI));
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
    if (spec->size == ffl_ceil_pow2(spec->size)) {
        FFL_TRY(new_phasors(plan, spec->size, &plan->roots));
    } else {
        FFL_TRY(new_phasors(plan, spec->size / plan->leaf, &plan->roots));
        FFL_TRY(new_phasors(plan, spec->size, &plan->twists));
        FFL_TRY(new_fft(plan, FFL_FFT_FORWARD, plan->leaf, &plan->forward));
        FFL_TRY(new_fft(plan, FFL_FFT_INVERSE, plan->leaf, &plan->inverse));
    }
    fill_tables(plan, 1, 0, spec->size, M_PI / 2);
    return FFTFLOW_OK;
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
