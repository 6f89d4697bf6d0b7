/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Mixing and scaling the rows of rings. */
#include "backends/cuda/mix.cuh"

template <typename real>
static __global__ void mix(ffl_mix_op op)
{
    if (thread_index() < op.frames)
        mix_sample<real>(op, blockIdx.y, thread_index());
}

cudaError_t ffl_launch_mix(const ffl_op *op, cudaStream_t stream)
{
    const dim3 grid(blocks_for(op->mix.frames), op->mix.to.rows);

    return with_precision(
        op, [&](auto zero) { mix<decltype(zero)><<<grid, THREADS, 0, stream>>>(op->mix); });
}

template <typename real>
static __global__ void remix(ffl_remix_op op)
{
    if (thread_index() >= op.frames)
        return;

    const int64_t position = op.position + thread_index();
    const real *column = &ring_row<real>(op.from, 0, position)[0];
    const int32_t *rows = op.rows + blockIdx.y * op.terms;
    double sum = column[rows[0] * op.from.capacity];
#pragma unroll 16
    for (int term = 1; term < (int)op.terms; term++)
        sum += column[rows[term] * op.from.capacity];
    ring_row<real>(op.to, blockIdx.y, position)[0] =
        (real)(op.terms > 1 ? sum * (1 / (double)op.terms) : sum);
}

cudaError_t ffl_launch_remix(const ffl_op *op, cudaStream_t stream)
{
    const dim3 grid(blocks_for(op->remix.frames), op->remix.to.rows);

    return with_precision(
        op, [&](auto zero) { remix<decltype(zero)><<<grid, THREADS, 0, stream>>>(op->remix); });
}

template <typename real>
static __global__ void edges(ffl_edges_op op)
{
    const int64_t position = op.position + thread_index();

    if (thread_index() < op.frames)
        ring_row<real>(op.ring, blockIdx.y, position)[0] *= (real)ffl_edge_gain(&op, position);
}

cudaError_t ffl_launch_edges(const ffl_op *op, cudaStream_t stream)
{
    const dim3 grid(blocks_for(op->edges.frames), op->edges.ring.rows);

    return with_precision(
        op, [&](auto zero) { edges<decltype(zero)><<<grid, THREADS, 0, stream>>>(op->edges); });
}
