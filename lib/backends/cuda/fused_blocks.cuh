/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolution's transforms, from ring to spectrum and back. A thread block does a group of them. */
#ifndef FFL_CUDA_FUSED_BLOCKS_CUH
#define FFL_CUDA_FUSED_BLOCKS_CUH

#include "backends/cuda/fft.cuh"

/* The twist of a thread's point j, from that of its first: the whole table would not stay cached.
 */
static __device__ __forceinline__ float2 twist_of(float2 first, int j)
{
    constexpr float COSINES[RADIX + 1] = {1,
                                          0.995184727F,
                                          0.980785280F,
                                          0.956940336F,
                                          0.923879533F,
                                          0.881921264F,
                                          0.831469612F,
                                          0.773010453F,
                                          0.707106781F,
                                          0.634393284F,
                                          0.555570233F,
                                          0.471396737F,
                                          0.382683432F,
                                          0.290284677F,
                                          0.195090322F,
                                          0.098017140F,
                                          0};

    return j == 0 ? first : first * float2{COSINES[j], COSINES[RADIX - j]};
}

/* The transform that a thread works on. One past the end does the last again, and keeps nothing. */
template <int N>
struct block_item {
    int thread;
    float2 *cells;
    bool exists;
    unsigned row;
    unsigned block;

    __device__ block_item(unsigned rows, unsigned blocks, unsigned group)
    {
        using shape = fft_shape<N>;
        extern __shared__ float2 shared[];
        const unsigned within = threadIdx.x / shape::threads;
        const unsigned item = group * shape::per_block + within;

        thread = threadIdx.x % shape::threads;
        cells = shared + within * shape::cells;
        exists = item < rows * blocks;
        row = min(item, rows * blocks - 1) / blocks;
        block = min(item, rows * blocks - 1) % blocks;
    }
};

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
    const float2 first_twist = __ldg((const float2 *)fused.twists + item.thread);
    float2 points[RADIX];

    if (begin <= 0 && end == 2 * N && samples.until_wrap >= 2 * N) {
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            points[j] = {samples.start[item.thread + j * T],
                         samples.start[item.thread + j * T + N]};
    } else {
#pragma unroll
        for (int j = 0; j < RADIX; j++) {
            const int n = item.thread + j * T;
            points[j] = {n >= begin && n < end ? samples[n] : 0,
                         n + N >= begin && n + N < end ? samples[n + N] : 0};
        }
    }
#pragma unroll
    for (int j = 0; j < RADIX; j++)
        points[j] = points[j] * twist_of(first_twist, j);
    fft<N>(points, item.thread, item.cells, (const float2 *)fused.twiddles);
    if (!item.exists)
        return;

    float2 *bins =
        (float2 *)op.to.data + ffl_block_offset(&op.to, item.row, op.first_block + item.block);
#pragma unroll
    for (int j = 0; j < RADIX; j++)
        bins[item.thread + j * T] = points[j];
}

template <int N>
static __device__ __forceinline__ void inverse_blocks(const ffl_block_inverse_op &op,
                                                      const ffl_fused &fused, unsigned group)
{
    constexpr int T = fft_shape<N>::threads;
    const block_item<N> item(op.to.rows, op.blocks, group);
    const float2 *bins =
        (const float2 *)op.from.data + (item.row * op.from.capacity + item.block) * op.from.stride;
    const float2 first_twist = __ldg((const float2 *)fused.twists + item.thread);
    float2 points[RADIX];

#pragma unroll
    for (int j = 0; j < RADIX; j++)
        points[j] = swapped(bins[item.thread + j * T]);
    fft<N>(points, item.thread, item.cells, (const float2 *)fused.twiddles);
    if (!item.exists)
        return;

    const int64_t start = op.position + (int64_t)item.block * N;
    const ring_row<float> samples(op.to, item.row, start);
    const int begin = to_int(op.begin - start);
    float values[RADIX];
#pragma unroll
    for (int j = 0; j < RADIX; j++) {
        const float2 twist = twist_of(first_twist, j);
        values[j] = (float)op.scale * (swapped(points[j]) * conjugate(twist)).y;
    }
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
