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
