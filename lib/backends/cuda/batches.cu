/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Laying transforms out for cuFFT, and taking its results on. A thread moves one value. */
#include "backends/cuda/device.cuh"

/* The value of a batch that a thread has, where each transform has `width` of them. */
struct batch_item {
    bool exists;
    int64_t index;
    int offset;
    int64_t row;
    int64_t step;

    __device__ batch_item(const ffl_batch &batch, unsigned width)
    {
        /* A batch is too small to need 64-bit division. */
        const unsigned own = blockIdx.x * blockDim.x + threadIdx.x;
        const unsigned transform = own / width;

        exists = transform < batch.rows * batch.steps;
        index = own;
        offset = (int)(own % width);
        row = batch.first_row + transform % (unsigned)batch.rows;
        step = batch.first_step + transform / (unsigned)batch.rows;
    }
};

template <typename real>
static __device__ cplx<real> &block_bin(const ffl_blocks &blocks, int64_t row, int64_t block,
                                        int bin)
{
    return ((cplx<real> *)blocks.data)[ffl_block_offset(&blocks, row, block) + bin];
}

template <typename real>
static __global__ void gather_samples(ffl_block_forward_op op, ffl_batch batch)
{
    const batch_item item(batch, batch.size);

    if (!item.exists)
        return;

    const int64_t position =
        (op.first_block + item.step - !op.is_filter) * batch.size + item.offset;
    const cplx<real> folded = {
        source_sample<real>(op.from, item.row, position),
        op.is_filter ? 0 : source_sample<real>(op.from, item.row, position + batch.size)};
    ((cplx<real> *)batch.scratch)[item.index] =
        folded * ((const cplx<real> *)batch.twists)[item.offset];
}

template <typename real>
static __global__ void scatter_blocks(ffl_block_forward_op op, ffl_batch batch)
{
    const batch_item item(batch, batch.size);

    if (item.exists)
        block_bin<real>(op.to, item.row, op.first_block + item.step, item.offset) =
            ((const cplx<real> *)batch.scratch)[item.index];
}

template <typename real>
static __global__ void gather_blocks(ffl_block_inverse_op op, ffl_batch batch)
{
    const batch_item item(batch, batch.size);

    if (item.exists)
        ((cplx<real> *)batch.scratch)[item.index] =
            block_bin<real>(op.from, item.row, item.step, item.offset);
}

template <typename real>
static __global__ void scatter_samples(ffl_block_inverse_op op, ffl_batch batch)
{
    const batch_item item(batch, batch.size);
    const int64_t position = op.position + item.step * batch.size + item.offset;

    if (!item.exists || position < op.begin)
        return;

    const cplx<real> folded = ((const cplx<real> *)batch.scratch)[item.index] *
                              conjugate(((const cplx<real> *)batch.twists)[item.offset]);
    real &to = ring_row<real>(op.to, item.row, position)[0];
    to = (real)op.scale * folded.y + (op.accumulate ? to : 0);
}

template <typename real>
static __global__ void gather_frames(ffl_analyse_op op, ffl_batch batch)
{
    const batch_item item(batch, batch.size << batch.iq);
    const int sample = item.offset >> batch.iq;
    const int64_t row = batch.iq ? 2 * item.row + item.offset % 2 : item.row;

    if (item.exists)
        ((real *)batch.scratch)[item.index] =
            source_sample<real>(op.from, row, op.position + item.step * op.hop + sample) *
            ((const real *)op.window)[sample];
}

template <typename real>
static __global__ void scatter_spectra(ffl_analyse_op op, ffl_batch batch)
{
    const int64_t bins = ffl_bin_count(batch.size, batch.iq);
    const batch_item item(batch, bins);
    const int64_t channels = op.from.ring.rows >> batch.iq;

    if (item.exists)
        ((cplx<real> *)op.spectra)[(item.step * channels + item.row) * bins + item.offset] =
            ((const cplx<real> *)batch.scratch)[item.index];
}

/* cuFFT overwrites a real transform's input, and wants it to be a real signal's. */
template <typename real>
static __global__ void gather_spectra(ffl_synthesise_op op, ffl_batch batch)
{
    const int64_t bins = ffl_bin_count(batch.size, batch.iq);
    const batch_item item(batch, bins);
    const int64_t channels = op.to.rows >> batch.iq;

    if (!item.exists)
        return;

    cplx<real> bin =
        ((const cplx<real> *)op.spectra)[(item.step * channels + item.row) * bins + item.offset];
    if (!batch.iq && (item.offset == 0 || 2 * item.offset == batch.size))
        bin.y = 0;
    ((cplx<real> *)batch.scratch)[item.index] = bin;
}

/* A thread sums the frames that reach one sample, on the row of the ring that blockIdx.y says. */
template <typename real>
static __global__ void overlap_add(ffl_synthesise_op op, ffl_batch batch)
{
    const int size = (int)batch.size;
    const int hop = (int)op.hop;
    const int at = (int)thread_index();
    const int64_t channel = blockIdx.y >> batch.iq;
    const int part = batch.iq ? (int)blockIdx.y % 2 : 0;

    if (at >= (batch.steps - 1) * hop + size)
        return;

    real &to = ring_row<real>(op.to, (batch.first_row << batch.iq) + blockIdx.y,
                              op.position + batch.first_step * hop + at)[0];
    const int last = min(at / hop, (int)batch.steps - 1);
    real sum = at < (batch.first_step > 0 ? size - hop : op.carried) ? to : 0;
    for (int frame = at < size ? 0 : (at - size) / hop + 1; frame <= last; frame++) {
        const int sample = at - frame * hop;
        const int64_t index = (frame * batch.rows + channel) * size + sample;
        sum += ((const real *)batch.scratch)[(index << batch.iq) + part] *
               ((const real *)op.window)[sample];
    }
    to = sum;
}

static unsigned grid_for(const ffl_batch *batch, int64_t width)
{
    return blocks_for(batch->rows * batch->steps * width);
}

cudaError_t ffl_launch_gather(const ffl_op *op, const ffl_batch *batch, cudaStream_t stream)
{
    const unsigned samples = grid_for(batch, batch->size << batch->iq);
    const unsigned bins = grid_for(batch, ffl_bin_count(batch->size, batch->iq));

    return with_precision(op, [&](auto zero) {
        using real = decltype(zero);
        if (op->kind == FFL_OP_BLOCK_FORWARD)
            gather_samples<real><<<samples, THREADS, 0, stream>>>(op->block_forward, *batch);
        else if (op->kind == FFL_OP_BLOCK_INVERSE)
            gather_blocks<real><<<samples, THREADS, 0, stream>>>(op->block_inverse, *batch);
        else if (op->kind == FFL_OP_ANALYSE)
            gather_frames<real><<<samples, THREADS, 0, stream>>>(op->analyse, *batch);
        else
            gather_spectra<real><<<bins, THREADS, 0, stream>>>(op->synthesise, *batch);
    });
}

cudaError_t ffl_launch_scatter(const ffl_op *op, const ffl_batch *batch, cudaStream_t stream)
{
    const unsigned samples = grid_for(batch, batch->size);
    const unsigned bins = grid_for(batch, ffl_bin_count(batch->size, batch->iq));

    return with_precision(op, [&](auto zero) {
        using real = decltype(zero);
        if (op->kind == FFL_OP_BLOCK_FORWARD) {
            scatter_blocks<real><<<samples, THREADS, 0, stream>>>(op->block_forward, *batch);
        } else if (op->kind == FFL_OP_BLOCK_INVERSE) {
            scatter_samples<real><<<samples, THREADS, 0, stream>>>(op->block_inverse, *batch);
        } else if (op->kind == FFL_OP_ANALYSE) {
            scatter_spectra<real><<<bins, THREADS, 0, stream>>>(op->analyse, *batch);
        } else {
            const dim3 grid(blocks_for((batch->steps - 1) * op->synthesise.hop + batch->size),
                            batch->rows << batch->iq);
            overlap_add<real><<<grid, THREADS, 0, stream>>>(op->synthesise, *batch);
        }
    });
}
