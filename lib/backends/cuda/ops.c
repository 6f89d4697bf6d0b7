/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which kernels, and which cuFFT calls, carry out each operation. */
#include "backends/cuda/joined/joins.h"
#include "backends/cuda/plan.h"

static ffl_cuda_launcher *const launchers[FFL_OP_COUNT] = {
    [FFL_OP_UNPACK] = ffl_launch_convert,      [FFL_OP_PACK] = ffl_launch_convert,
    [FFL_OP_PUBLISH] = ffl_launch_publish,     [FFL_OP_MIX] = ffl_launch_mix,
    [FFL_OP_MULTIPLY] = ffl_launch_multiply,   [FFL_OP_EDGES] = ffl_launch_edges,
    [FFL_OP_FEATURES] = ffl_launch_features,   [FFL_OP_MATH] = ffl_launch_math,
    [FFL_OP_DENOISE] = ffl_launch_denoise,     [FFL_OP_TRANSPOSE] = ffl_launch_transpose,
    [FFL_OP_REMIX] = ffl_launch_remix,         [FFL_OP_AVERAGE] = ffl_launch_average,
    [FFL_OP_POLYPHASE] = ffl_launch_polyphase, [FFL_OP_FARROW] = ffl_launch_farrow,
    [FFL_OP_TUNE] = ffl_launch_tune,           [FFL_OP_SHIFT] = ffl_launch_shift,
    [FFL_OP_MAGNITUDE] = ffl_launch_magnitude, [FFL_OP_SEGMENTS] = ffl_launch_segments,
    [FFL_OP_CROSS] = ffl_launch_cross,         [FFL_OP_RELATE] = ffl_launch_relate,
    [FFL_OP_IMPORT] = ffl_launch_import,       [FFL_OP_TALLY] = ffl_launch_tally,
};

/* An operation that transforms. */
typedef struct transforms {
    const ffl_cuda_plan *plan;
    int direction;
    int64_t rows;
    int64_t steps;
} transforms;

static transforms transforms_of(const ffl_op *op)
{
    switch (op->kind) {
    case FFL_OP_BLOCK_FORWARD:
        return (transforms){(const ffl_cuda_plan *)op->block_forward.plan, CUFFT_FORWARD,
                            op->block_forward.from.ring.rows, op->block_forward.blocks};
    case FFL_OP_BLOCK_INVERSE:
        return (transforms){(const ffl_cuda_plan *)op->block_inverse.plan, CUFFT_INVERSE,
                            op->block_inverse.to.rows, op->block_inverse.blocks};
    case FFL_OP_ANALYSE:
        return (transforms){(const ffl_cuda_plan *)op->analyse.plan, CUFFT_FORWARD,
                            op->analyse.from.ring.rows >> op->analyse.plan->spec.iq,
                            op->analyse.frames};
    case FFL_OP_PERIODOGRAM:
        return (transforms){(const ffl_cuda_plan *)op->periodogram.plan, CUFFT_FORWARD,
                            op->periodogram.from.ring.rows >> op->periodogram.plan->spec.iq,
                            op->periodogram.segments};
    case FFL_OP_FOLD:
        return (transforms){(const ffl_cuda_plan *)op->fold.plan, CUFFT_FORWARD,
                            op->fold.from.ring.rows >> op->fold.takes_iq, op->fold.frames};
    default:
        return (transforms){(const ffl_cuda_plan *)op->synthesise.plan, CUFFT_INVERSE,
                            op->synthesise.to.rows >> op->synthesise.plan->spec.iq,
                            op->synthesise.frames};
    }
}

static fftflow_status execute(const transforms *work, cufftHandle handle, void *from, void *to)
{
    switch (work->plan->type) {
    case CUFFT_C2C:
        return CUFFT_CALL(cufftExecC2C, handle, from, to, work->direction);
    case CUFFT_Z2Z:
        return CUFFT_CALL(cufftExecZ2Z, handle, from, to, work->direction);
    case CUFFT_R2C:
        return CUFFT_CALL(cufftExecR2C, handle, from, to);
    case CUFFT_D2Z:
        return CUFFT_CALL(cufftExecD2Z, handle, from, to);
    case CUFFT_C2R:
        return CUFFT_CALL(cufftExecC2R, handle, from, to);
    default:
        return CUFFT_CALL(cufftExecZ2D, handle, from, to);
    }
}

static cudaError_t gather(const ffl_op *op, const ffl_batch *batch, cudaStream_t stream)
{
    if (op->kind == FFL_OP_FOLD)
        return ffl_launch_fold(op, batch, stream);
    if (op->kind == FFL_OP_PERIODOGRAM)
        return ffl_launch_gather_segments(op, batch, stream);
    return ffl_launch_gather(op, batch, stream);
}

/* The (frames, channels, bins) that an operation's transforms go to as they are, or NULL. */
static void *spectra_of(const ffl_op *op)
{
    if (op->kind == FFL_OP_FOLD)
        return op->fold.spectra;
    if (op->kind == FFL_OP_PERIODOGRAM)
        return op->periodogram.spectra;
    return op->kind == FFL_OP_ANALYSE ? op->analyse.spectra : NULL;
}

static cudaError_t scatter(const ffl_op *op, const transforms *work, const ffl_batch *batch,
                           cudaStream_t stream)
{
    const ffl_op frames = {
        FFL_OP_ANALYSE, op->precision,
        .analyse = {.from.ring.rows = work->rows << batch->iq, .spectra = spectra_of(op)}};

    if (frames.analyse.spectra)
        return ffl_launch_scatter(&frames, batch, stream);
    return (op->kind == FFL_OP_PERIODOGRAM ? ffl_launch_add_powers : ffl_launch_scatter)(op, batch,
                                                                                         stream);
}

static fftflow_status run_batch(const ffl_op *op, const transforms *work, ffl_batch batch,
                                cudaStream_t stream)
{
    const ffl_cuda_plan *plan = work->plan;
    const int64_t count = batch.rows * batch.steps;
    char *spectra = spectra_of(op);
    int rung = plan->rung_count - 1;

    while (plan->rungs[rung].batch < count)
        rung--;
    batch.scratch = plan->before;
    FFL_TRY(ffl_cuda_check(gather(op, &batch, stream), "a launch"));
    FFL_TRY(CUFFT_CALL(cufftSetStream, plan->rungs[rung].handle, stream));

    /* A full batch of frames lies as the spectra do, so cuFFT can write them in place. */
    if (spectra && plan->rungs[rung].batch == count) {
        const int64_t first = batch.first_step * work->rows + batch.first_row;
        const int64_t values = 2 * ffl_bin_count(batch.size, batch.iq);
        return execute(work, plan->rungs[rung].handle, plan->before,
                       spectra + first * values * ffl_format_size(op->precision));
    }
    batch.scratch = plan->after ? plan->after : plan->before;
    FFL_TRY(execute(work, plan->rungs[rung].handle, plan->before, batch.scratch));
    return ffl_cuda_check(scatter(op, work, &batch, stream), "a launch");
}

static fftflow_status run_through_cufft(const ffl_op *op, const transforms *work,
                                        cudaStream_t stream)
{
    const ffl_cuda_plan *plan = work->plan;
    const int64_t rows = ffl_min(work->rows, plan->rungs[0].batch);
    const int64_t steps = plan->rungs[0].batch / rows;
    ffl_batch batch = {plan->base.spec.size, plan->base.spec.iq, plan->twists};

    for (batch.first_step = 0; batch.first_step < work->steps; batch.first_step += steps) {
        batch.steps = ffl_min(steps, work->steps - batch.first_step);
        for (batch.first_row = 0; batch.first_row < work->rows; batch.first_row += rows) {
            batch.rows = ffl_min(rows, work->rows - batch.first_row);
            FFL_TRY(run_batch(op, work, batch, stream));
        }
    }
    return FFTFLOW_OK;
}

static fftflow_status run_whole(const ffl_op *op, cudaStream_t stream)
{
    const ffl_cuda_plan *plan = (const ffl_cuda_plan *)op->whole.plan;
    const ffl_plan_spec *spec = &plan->base.spec;
    const bool is_inverse = spec->transform == FFL_TRANSFORM_SYNTHESISE;
    const transforms work = {plan, is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD};

    if (is_inverse && !spec->iq)
        FFL_TRY(
            ffl_cuda_check(ffl_launch_clear_ends(op, spec->size, spec->batch, stream), "a launch"));
    FFL_TRY(CUFFT_CALL(cufftSetStream, plan->rungs[0].handle, stream));
    return execute(&work, plan->rungs[0].handle, op->whole.from, op->whole.to);
}

fftflow_status ffl_cuda_submit(ffl_queue *queue)
{
    ffl_cuda_queue *own = (ffl_cuda_queue *)queue;

    FFL_TRY(ffl_cuda_enter(queue->context));
    if (own->held.count == 0)
        return FFTFLOW_OK;

    const cudaError_t error = ffl_launch_bundle(&own->held, own->stream);
    own->held.count = 0;
    return ffl_cuda_check(error, "a launch");
}

static fftflow_status hold(ffl_cuda_queue *queue, const ffl_op *op, const ffl_fused *fused)
{
    if (queue->held.count == FFL_BUNDLE_OPS)
        FFL_TRY(ffl_cuda_submit(&queue->base));
    queue->held.ops[queue->held.count] = *op;
    queue->held.fused[queue->held.count++] = *fused;
    return FFTFLOW_OK;
}

static fftflow_status run_one(ffl_queue *queue, const ffl_op *op)
{
    static const ffl_fused no_transform;
    cudaStream_t stream = ((ffl_cuda_queue *)queue)->stream;
    const bool is_batched = !launchers[op->kind] && op->kind != FFL_OP_WHOLE;
    const transforms work = is_batched ? transforms_of(op) : (transforms){0};
    const ffl_fused *fused = is_batched ? &work.plan->fused : &no_transform;

    if (ffl_fits_in_bundle(op, fused))
        return hold((ffl_cuda_queue *)queue, op, fused);
    FFL_TRY(ffl_cuda_submit(queue));
    if (launchers[op->kind])
        return ffl_cuda_check(launchers[op->kind](op, stream), "a launch");
    if (!is_batched)
        return run_whole(op, stream);
    if (!fused->points)
        return run_through_cufft(op, &work, stream);
    return ffl_cuda_check(work.plan->launch_fused(op, fused, stream), "a launch");
}

fftflow_status ffl_cuda_run(ffl_queue *queue, const ffl_op *op)
{
    if (ffl_is_joined(op)) {
        FFL_TRY(ffl_cuda_submit(queue));
        return ffl_cuda_run_joined(op, ((ffl_cuda_queue *)queue)->stream);
    }
    if (op->kind != FFL_OP_MULTIPLY_INVERSE)
        return run_one(queue, op);

    const ffl_op products = ffl_multiply_part(op);
    const ffl_op output = ffl_inverse_part(op);
    FFL_TRY(run_one(queue, &products));
    return run_one(queue, &output);
}
