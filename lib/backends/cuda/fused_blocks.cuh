/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolution's transforms, from ring to spectrum and back. A thread block does a group of them. */
#ifndef FFL_CUDA_FUSED_BLOCKS_CUH
#define FFL_CUDA_FUSED_BLOCKS_CUH

#include "backends/cuda/block_fft.cuh"

/* Brings a later group's new samples into the L2 cache, a line for each thread that it takes. */
template <int N>
static __device__ __forceinline__ void prefetch_samples(const ffl_block_forward_op &op,
                                                        unsigned group)
{
    constexpr int LINE = 128 / sizeof(float);
    const block_item<N> item(op.from.ring.rows, op.blocks, group);

    if (!item.exists || item.thread >= N / LINE)
        return;

    const ring_row<float> samples(op.from.ring, item.row, (op.first_block + item.block) * N);
    asm volatile("prefetch.global.L2 [%0];" ::"l"(&samples[item.thread * LINE]));
}

template <int N>
static __device__ __forceinline__ void forward_blocks(const ffl_block_forward_op &op,
                                                      const ffl_fused &fused, unsigned group)
{
    constexpr int T = fft_shape<N>::threads;
    const block_item<N> item(op.from.ring.rows, op.blocks, group);
    const int64_t start = (op.first_block + item.block - !op.is_filter) * N;
    const ring_row<float> samples(op.from.ring, item.row, start);
    const int begin = to_int(op.from.begin - start);
    const int end = (int)ffl_clamp(op.from.end - start, 0, op.is_filter ? N : 2 * N);
    float2 points[RADIX];

    if (begin <= 0 && end == 2 * N && samples.until_wrap >= 2 * N) {
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            points[j] = {__ldcg(samples.start + item.thread + j * T),
                         __ldcg(samples.start + item.thread + j * T + N)};
    } else {
#pragma unroll
        for (int j = 0; j < RADIX; j++) {
            const int n = item.thread + j * T;
            points[j] = {n >= begin && n < end ? samples[n] : 0,
                         n + N >= begin && n + N < end ? samples[n + N] : 0};
        }
    }
    /* A processor holds only two of the largest, too few to hide the wait for memory. */
    if (fft_shape<N>::threads > THREADS)
        prefetch_samples<N>(op, group + 2 * fused.processors);
    twist(points);
    block_fft<N, false>(points, item.thread, item.cells, (const float2 *)fused.twiddles);
    if (!item.exists)
        return;

    float4 *pairs = (float4 *)((float2 *)op.to.data +
                               ffl_block_offset(&op.to, item.row, op.first_block + item.block));
#pragma unroll
    for (int j = 0; j < RADIX; j += 2)
        pairs[item.thread + j / 2 * T] = {points[j].x, points[j].y, points[j + 1].x,
                                          points[j + 1].y};
}

template <int N>
static __device__ __forceinline__ void inverse_blocks(const ffl_block_inverse_op &op,
                                                      const ffl_fused &fused, unsigned group)
{
    constexpr int T = fft_shape<N>::threads;
    const block_item<N> item(op.to.rows, op.blocks, group);
    const float2 *bins =
        (const float2 *)op.from.data + (item.row * op.from.capacity + item.block) * op.from.stride;
    float2 points[RADIX];

#pragma unroll
    for (int j = 0; j < RADIX; j += 2) {
        const float4 pair = __ldcg((const float4 *)bins + item.thread + j / 2 * T);
        points[j] = swapped({pair.x, pair.y});
        points[j + 1] = swapped({pair.z, pair.w});
    }
    block_fft<N, true>(points, item.thread, item.cells, (const float2 *)fused.twiddles);
    twist(points);
    if (!item.exists)
        return;

    const int64_t start = op.position + (int64_t)item.block * N;
    const ring_row<float> samples(op.to, item.row, start);
    const int begin = to_int(op.begin - start);
    float values[RADIX];
#pragma unroll
    for (int j = 0; j < RADIX; j++)
        values[j] = (float)op.scale * swapped(points[j]).y;
    if (begin <= 0 && !op.accumulate && samples.until_wrap >= N) {
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            samples.start[item.thread + j * T] = values[j];
        return;
    }
#pragma unroll
    for (int j = 0; j < RADIX; j++) {
        const int n = item.thread + j * T;
        if (n >= begin)
            samples[n] = op.accumulate ? samples[n] + values[j] : values[j];
    }
}

#endif
