/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/plan.h"

#include <math.h>
#include <stdlib.h>

/* Small enough that a batch is still in the L2 cache when cuFFT comes to it. */
#define SCRATCH_BYTES (32 * FFL_MIB)
#define RUNG_RATIO 4

static int64_t complex_size(const ffl_plan_spec *spec)
{
    return (int64_t)2 * ffl_format_size(spec->precision);
}

/* Zeroed, since cuFFT transforms a whole rung however few of its rows are in use. */
static fftflow_status allocate(ffl_cuda_plan *plan, void **memory, int64_t bytes)
{
    FFL_TRY(FFL_CALL(plan->base.context, allocate, FFL_ON_DEVICE, bytes, memory));
    plan->base.device_bytes += bytes;
    FFL_TRY(CUDA_CALL(cudaMemsetAsync, *memory, 0, (size_t)bytes, cudaStreamPerThread));
    return CUDA_CALL(cudaStreamSynchronize, cudaStreamPerThread);
}

static void set_phasor(const ffl_plan_spec *spec, void *table, int64_t index, double angle)
{
    if (spec->precision == FFTFLOW_F32)
        ((cufftComplex *)table)[index] = (cufftComplex){(float)cos(angle), (float)sin(angle)};
    else
        ((cufftDoubleComplex *)table)[index] = (cufftDoubleComplex){cos(angle), sin(angle)};
}

/* Frees `table`. */
static fftflow_status upload_table(ffl_cuda_plan *plan, void **memory, void *table, int64_t count)
{
    const int64_t bytes = count * complex_size(&plan->base.spec);
    const fftflow_status status = ffl_cuda_upload_table(plan->base.context, table, bytes, memory);

    plan->base.device_bytes += bytes;
    free(table);
    return status;
}

static fftflow_status make_twists(ffl_cuda_plan *plan, int64_t count, double whole_angle)
{
    void *table = calloc((size_t)count, (size_t)complex_size(&plan->base.spec));

    if (!table)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < count; i++)
        set_phasor(&plan->base.spec, table, i, whole_angle * (double)i / (double)count);
    return upload_table(plan, &plan->twists, table, count);
}

static fftflow_status make_frame_twiddles(ffl_cuda_plan *plan, int points)
{
    void *table = calloc((size_t)points, (size_t)complex_size(&plan->base.spec));

    if (!table)
        return FFL_OUT_OF_MEMORY();
    for (int done = FFL_FUSED_RADIX; done < points; done *= FFL_FUSED_RADIX) {
        const int radix = (int)ffl_min(FFL_FUSED_RADIX, points / done);
        for (int r = 1; r < radix; r++) {
            for (int k = 0; k < done; k++)
                set_phasor(&plan->base.spec, table, ffl_twiddle_index(done, r, k),
                           -2 * M_PI * r * k / (done * radix));
        }
    }
    return upload_table(plan, &plan->twiddles, table, points);
}

static fftflow_status make_block_twiddles(ffl_cuda_plan *plan, int points)
{
    const bool is_twisted = plan->base.spec.transform == FFL_TRANSFORM_BLOCKS;
    const int count = 2 * points;
    void *table = calloc((size_t)count, (size_t)complex_size(&plan->base.spec));

    if (!table)
        return FFL_OUT_OF_MEMORY();
    for (int span = points; span > FFL_FUSED_RADIX; span /= FFL_FUSED_RADIX) {
        for (int k = 0; k < FFL_FUSED_RADIX; k++) {
            const double twist = is_twisted && span == points && k < 4 ? 0.25 : 0;
            for (int n = 0; n < span / FFL_FUSED_RADIX; n++)
                set_phasor(&plan->base.spec, table, ffl_block_twiddle_index(span, k, n),
                           2 * M_PI * (twist - k) * n / span);
        }
    }
    return upload_table(plan, &plan->twiddles, table, count);
}

static const struct fused_family {
    ffl_fused_loader *prepare;
    ffl_fused_launcher *launch;
    bool is_framed; /* it takes a real frame as half as many points, and sorts its bins */
} fused_families[] = {
    [FFL_TRANSFORM_BLOCKS] = {ffl_prepare_fused_blocks, ffl_launch_fused_blocks},
    [FFL_TRANSFORM_ANALYSE] = {ffl_prepare_fused_frames, ffl_launch_fused_frames, true},
    [FFL_TRANSFORM_SYNTHESISE] = {ffl_prepare_fused_frames, ffl_launch_fused_frames, true},
    [FFL_TRANSFORM_PERIODOGRAM] = {ffl_prepare_fused_periodogram, ffl_launch_fused_periodogram},
    [FFL_TRANSFORM_FOLD] = {NULL},
};

/* Leaves the plan as it was where there is no fused kernel for it. */
static fftflow_status try_fusing(ffl_cuda_plan *plan)
{
    const ffl_cuda_context *context = (const ffl_cuda_context *)plan->base.context;
    const ffl_plan_spec *spec = &plan->base.spec;
    const struct fused_family *family = &fused_families[spec->transform];
    const int64_t points = family->is_framed ? spec->size / 2 : spec->size;
    bool is_usable = false;

    if (!context->fuses || !family->prepare || spec->precision != FFTFLOW_F32 ||
        spec->size % 2 != 0 || (spec->iq && family->is_framed))
        return FFTFLOW_OK;
    FFL_TRY(ffl_cuda_check(family->prepare(points, context->most_shared_bytes, &is_usable),
                           "loading a kernel"));
    if (!is_usable)
        return FFTFLOW_OK;
    FFL_TRY((family->is_framed ? make_frame_twiddles : make_block_twiddles)(plan, (int)points));
    if (family->is_framed)
        FFL_TRY(make_twists(plan, points, -M_PI));
    plan->fused =
        (ffl_fused){(int)points, plan->twiddles, plan->twists, context->processors, spec->iq};
    plan->launch_fused = family->launch;
    return FFTFLOW_OK;
}

static cufftType choose_type(const ffl_plan_spec *spec)
{
    const bool is_f32 = spec->precision == FFTFLOW_F32;

    if (spec->transform == FFL_TRANSFORM_BLOCKS || spec->iq)
        return is_f32 ? CUFFT_C2C : CUFFT_Z2Z;
    if (spec->transform != FFL_TRANSFORM_SYNTHESISE)
        return is_f32 ? CUFFT_R2C : CUFFT_D2Z;
    return is_f32 ? CUFFT_C2R : CUFFT_Z2D;
}

static fftflow_status add_rung(ffl_cuda_plan *plan, int64_t batch, int64_t *work_bytes)
{
    long long size = plan->base.spec.size;
    cufftHandle *handle = &plan->rungs[plan->rung_count].handle;
    size_t bytes = 0;

    FFL_TRY(CUFFT_CALL(cufftCreate, handle));
    plan->rungs[plan->rung_count++].batch = batch;
    FFL_TRY(CUFFT_CALL(cufftSetAutoAllocation, *handle, 0));
    FFL_TRY(CUFFT_CALL(cufftMakePlanMany64, *handle, 1, &size, NULL, 1, 0, NULL, 1, 0, plan->type,
                       batch, &bytes));
    *work_bytes = ffl_max(*work_bytes, (int64_t)bytes);
    return FFTFLOW_OK;
}

static fftflow_status plan_cufft(ffl_cuda_plan *plan)
{
    const ffl_plan_spec *spec = &plan->base.spec;
    const bool is_complex = spec->transform == FFL_TRANSFORM_BLOCKS || spec->iq;
    const int64_t row_bytes = ffl_bin_count(spec->size, is_complex) * complex_size(spec);
    const int64_t pieces = ffl_max(1, spec->batch * row_bytes / SCRATCH_BYTES);
    const int64_t most = ffl_ceil_div(spec->batch, pieces);
    int64_t work_bytes = 0;

    plan->type = choose_type(spec);
    if (spec->transform == FFL_TRANSFORM_BLOCKS)
        FFL_TRY(make_twists(plan, spec->size, M_PI / 2));
    for (int64_t batch = most; batch > 0 && plan->rung_count < FFL_MAX_RUNGS; batch /= RUNG_RATIO)
        FFL_TRY(add_rung(plan, batch, &work_bytes));
    if (work_bytes > 0)
        FFL_TRY(allocate(plan, &plan->work_area, work_bytes));
    for (int i = 0; work_bytes > 0 && i < plan->rung_count; i++)
        FFL_TRY(CUFFT_CALL(cufftSetWorkArea, plan->rungs[i].handle, plan->work_area));
    FFL_TRY(allocate(plan, &plan->before, most * row_bytes));
    return is_complex ? FFTFLOW_OK : allocate(plan, &plan->after, most * row_bytes);
}

/* One rung, which works between the operation's own areas. */
static fftflow_status plan_whole(ffl_cuda_plan *plan)
{
    int64_t work_bytes = 0;

    plan->type = choose_type(&plan->base.spec);
    FFL_TRY(add_rung(plan, plan->base.spec.batch, &work_bytes));
    if (work_bytes == 0)
        return FFTFLOW_OK;
    FFL_TRY(allocate(plan, &plan->work_area, work_bytes));
    return CUFFT_CALL(cufftSetWorkArea, plan->rungs[0].handle, plan->work_area);
}

static fftflow_status fill_plan(ffl_cuda_plan *plan)
{
    FFL_TRY(ffl_cuda_enter(plan->base.context));
    if (plan->base.spec.is_whole)
        return plan_whole(plan);
    FFL_TRY(try_fusing(plan));
    return plan->fused.points ? FFTFLOW_OK : plan_cufft(plan);
}

fftflow_status ffl_cuda_plan_new(ffl_context *context, const ffl_plan_spec *spec, ffl_plan **plan)
{
    ffl_cuda_plan *made = calloc(1, sizeof *made);

    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->base = (ffl_plan){context, *spec};

    const fftflow_status status = fill_plan(made);
    made->base.method = made->fused.points ? "a fused kernel" : "cuFFT";
    if (status == FFTFLOW_OK)
        *plan = &made->base;
    else
        ffl_cuda_plan_free(&made->base);
    return status;
}

void ffl_cuda_plan_free(ffl_plan *plan)
{
    ffl_cuda_plan *own = (ffl_cuda_plan *)plan;
    void *const memory[] = {own->twists, own->twiddles, own->work_area, own->before, own->after};

    ffl_cuda_enter_to_free(plan->context);
    for (int i = 0; i < own->rung_count; i++) {
        if (cufftDestroy(own->rungs[i].handle) != CUFFT_SUCCESS)
            ffl_cuda_note(cudaPeekAtLastError());
    }
    for (size_t i = 0; i < FFL_COUNT(memory); i++)
        ffl_release(plan->context, FFL_ON_DEVICE, memory[i]);
    free(own);
}
