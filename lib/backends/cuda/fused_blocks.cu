/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/fused_blocks.cuh"

constexpr int LEAST_POINTS = 32;
constexpr int MOST_POINTS = 8192;

template <int N>
static __global__ void __launch_bounds__(fft_shape<N>::block_threads,
                                         1024 / fft_shape<N>::block_threads)
    block_forward(ffl_block_forward_op op, ffl_fused fused)
{
    forward_blocks<N>(op, fused, blockIdx.x);
}

template <int N>
static __global__ void __launch_bounds__(fft_shape<N>::block_threads,
                                         1024 / fft_shape<N>::block_threads)
    block_inverse(ffl_block_inverse_op op, ffl_fused fused)
{
    inverse_blocks<N>(op, fused, blockIdx.x);
}

cudaError_t ffl_prepare_fused_blocks(int64_t points, int most_shared_bytes, bool *is_usable)
{
    cudaError_t error = cudaSuccess;

    with_points<LEAST_POINTS, MOST_POINTS>(points, [&](auto size) {
        constexpr int N = decltype(size)::value;
        constexpr int BYTES = fft_shape<N>::shared_bytes;

        *is_usable = BYTES <= most_shared_bytes;
        if (*is_usable)
            error = allow_shared_memory(block_forward<N>, BYTES);
        if (*is_usable && error == cudaSuccess)
            error = allow_shared_memory(block_inverse<N>, BYTES);
    });
    return error;
}

cudaError_t ffl_launch_fused_blocks(const ffl_op *op, const ffl_fused *fused, cudaStream_t stream)
{
    with_points<LEAST_POINTS, MOST_POINTS>(fused->points, [&](auto size) {
        constexpr int N = decltype(size)::value;
        using shape = fft_shape<N>;

        if (op->kind == FFL_OP_BLOCK_FORWARD) {
            const ffl_block_forward_op &own = op->block_forward;
            const unsigned grid = ffl_ceil_div(own.from.ring.rows * own.blocks, shape::per_block);
            block_forward<N>
                <<<grid, shape::block_threads, shape::shared_bytes, stream>>>(own, *fused);
        } else {
            const ffl_block_inverse_op &own = op->block_inverse;
            const unsigned grid = ffl_ceil_div(own.to.rows * own.blocks, shape::per_block);
            block_inverse<N>
                <<<grid, shape::block_threads, shape::shared_bytes, stream>>>(own, *fused);
        }
    });
    return cudaGetLastError();
}
