/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shifting in frequency, the magnitude of IQ, and the front of a polyphase filter bank. */
#include "backends/cuda/shift.cuh"

/* Samples for each thread, which then share the division that finds a row's start. */
constexpr int TURNS = 8;
constexpr int TILE = TURNS * THREADS;

template <typename real>
static __global__ void __launch_bounds__(THREADS) shift(ffl_shift_op op)
{
    const bool takes_iq = op.from.ring.rows == op.to.rows;
    const int64_t done = (int64_t)blockIdx.x * TILE;
    const int count = (int)ffl_min(TILE, op.frames - done);
    const ring_row<real> from(op.from.ring, blockIdx.y << takes_iq, op.position + done);
    const ring_row<real> to(op.to, 2 * blockIdx.y, op.position + done);

#pragma unroll 4
    for (int n = threadIdx.x; n < count; n += THREADS) {
        const cplx<real> sample = {from[n], takes_iq ? (&from[n])[from.capacity] : 0};
        const cplx<real> shifted = sample * phasor_at<real>(op.oscillator, op.position + done + n);

        to[n] = shifted.x;
        (&to[n])[to.capacity] = shifted.y;
    }
}

cudaError_t ffl_launch_shift(const ffl_op *op, cudaStream_t stream)
{
    const dim3 grid(ffl_ceil_div(op->shift.frames, TILE), op->shift.to.rows / 2);

    return with_precision(
        op, [&](auto zero) { shift<decltype(zero)><<<grid, THREADS, 0, stream>>>(op->shift); });
}

template <typename real>
static __global__ void __launch_bounds__(THREADS) magnitude(ffl_magnitude_op op)
{
    const int64_t done = (int64_t)blockIdx.x * TILE;
    const int count = (int)ffl_min(TILE, op.frames - done);
    const ring_row<real> from(op.from, 2 * blockIdx.y, op.position + done);
    const ring_row<real> to(op.to, blockIdx.y, op.position + done);

#pragma unroll 4
    for (int n = threadIdx.x; n < count; n += THREADS)
        to[n] = hypot(from[n], (&from[n])[from.capacity]);
}

cudaError_t ffl_launch_magnitude(const ffl_op *op, cudaStream_t stream)
{
    const dim3 grid(ffl_ceil_div(op->magnitude.frames, TILE), op->magnitude.to.rows);

    return with_precision(op, [&](auto zero) {
        magnitude<decltype(zero)><<<grid, THREADS, 0, stream>>>(op->magnitude);
    });
}

/* Frames for each thread. They lie `size` apart, so they share all their samples but one. */
constexpr int FOLD_FRAMES = 8;

/* `sample(k)` is the k-th of the thread's samples, and a window of registers slides along them. */
template <typename real, typename function>
static __device__ __forceinline__ void add_products(const real *weights, int size, int terms,
                                                    function sample,
                                                    cplx<real> (&sums)[FOLD_FRAMES])
{
    cplx<real> window[FOLD_FRAMES - 1 + FFL_FOLD_UNIT];

#pragma unroll
    for (int i = 0; i < FOLD_FRAMES - 1; i++)
        window[FFL_FOLD_UNIT + i] = sample(i);
#pragma unroll 2
    for (int first = 0; first < terms; first += FFL_FOLD_UNIT) {
#pragma unroll
        for (int i = 0; i < FOLD_FRAMES - 1; i++)
            window[i] = window[FFL_FOLD_UNIT + i];
#pragma unroll
        for (int k = 0; k < FFL_FOLD_UNIT; k++) {
            const real weight = __ldg(weights + (first + k) * size);

            window[FOLD_FRAMES - 1 + k] = sample(first + k + FOLD_FRAMES - 1);
#pragma unroll
            for (int i = 0; i < FOLD_FRAMES; i++)
                sums[i] = {fma(weight, window[k + i].x, sums[i].x),
                           fma(weight, window[k + i].y, sums[i].y)};
        }
    }
}

/* A thread has one place of its frames, in the batch's channel that blockIdx.y says. */
template <typename real>
static __global__ void __launch_bounds__(THREADS)
    fold(ffl_fold_op op, ffl_batch batch, int64_t start, unsigned first_turn)
{
    const unsigned size = batch.size;
    const unsigned oversample = op.oversample;
    const unsigned offset = (unsigned)thread_index() % size;
    const unsigned run = (unsigned)thread_index() / size;
    const int frame = run / oversample * oversample * FOLD_FRAMES + run % oversample;

    if (frame >= batch.steps)
        return;

    const int64_t row = (batch.first_row + blockIdx.y) << op.takes_iq;
    const int terms = (unsigned)op.length / size;
    const int extent = (terms + FOLD_FRAMES - 2) * size + 1;
    const unsigned ahead = frame * (size / oversample) + offset;
    const ring_row<real> samples(op.from.ring, row, start + ahead);
    const real *partners = samples.start + samples.capacity;
    const real *weights = (const real *)op.weights + offset;
    const auto in_ring = [&](int k) {
        return cplx<real>{__ldg(samples.start + k * size),
                          op.takes_iq ? __ldg(partners + k * size) : 0};
    };
    const auto anywhere = [&](int k) {
        const int64_t position = start + ahead + k * size;

        return cplx<real>{source_sample<real>(op.from, row, position),
                          op.takes_iq ? source_sample<real>(op.from, row + 1, position) : 0};
    };
    cplx<real> sums[FOLD_FRAMES] = {};

    if (source_holds(op.from, start + ahead, extent) && extent <= samples.until_wrap)
        add_products(weights, size, terms, in_ring, sums);
    else
        add_products(weights, size, terms, anywhere, sums);

    cplx<real> *to = (cplx<real> *)batch.scratch + blockIdx.y * size + (first_turn + ahead) % size;
#pragma unroll
    for (int i = 0; i < FOLD_FRAMES; i++) {
        if (frame + i * oversample < batch.steps)
            to[(frame + i * oversample) * batch.rows * size] = sums[i];
    }
}

cudaError_t ffl_launch_fold(const ffl_op *op, const ffl_batch *batch, cudaStream_t stream)
{
    const ffl_fold_op &own = op->fold;
    const int64_t start = own.start + batch->first_step * (batch->size / own.oversample);
    const int64_t runs = ffl_ceil_div(batch->steps, own.oversample * FOLD_FRAMES) * own.oversample;
    const dim3 grid(blocks_for(runs * batch->size), batch->rows);

    return with_precision(op, [&](auto zero) {
        fold<decltype(zero)>
            <<<grid, THREADS, 0, stream>>>(own, *batch, start, ffl_modulo(start, batch->size));
    });
}
