/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A thread has one bin of one output. */
#include "backends/cuda/multiply.cuh"

constexpr int BINS = 64;
/* Blocks that a thread sums at once, so that each value it loads serves that many products. */
constexpr int TILE = 8;
constexpr int MOST_WAYS = 8;

/* Tiles of the same bins are neighbours in the grid, so that they share the L2 cache. */
template <typename real>
static __global__ void __launch_bounds__(2 * BINS)
    multiply_tiles(ffl_multiply_op op, unsigned tiles)
{
    const int first = (int)(blockIdx.x % tiles) * TILE;
    const int bin = (int)(op.first_bin + blockIdx.x / tiles * blockDim.x + threadIdx.x);
    const int64_t newest = op.first_block + first + TILE - 1;
    const int index = (int)(newest % op.history.capacity);
    cplx<real> total[TILE] = {};

    if (bin >= op.first_bin + op.bins)
        return;
    for (int i = op.path_starts[blockIdx.y]; i < op.path_starts[blockIdx.y + 1]; i++) {
        const ffl_path path = op.paths[i];
        const cplx<real> *kernel = kernel_of<real>(op, path, bin);
        history_walk<real> walk = walk_from<real>(op, path, bin, newest, index, TILE);
        cplx<real> x[2 * TILE - 1];
        cplx<real> sums[TILE] = {};

#pragma unroll
        for (int j = 0; j < TILE - 1; j++)
            x[TILE + j] = walk.next();
        for (int done = 0; done < path.partitions; done += TILE) {
            cplx<real> h[TILE];
#pragma unroll
            for (int j = 0; j < TILE - 1; j++)
                x[j] = x[TILE + j];
#pragma unroll
            for (int p = 0; p < TILE; p++) {
                x[TILE - 1 + p] = walk.next();
                h[p] = done + p < path.partitions ? __ldg(kernel + (done + p) * op.kernels.stride)
                                                  : cplx<real>{};
            }
#pragma unroll
            for (int p = 0; p < TILE; p++) {
#pragma unroll
                for (int t = 0; t < TILE; t++)
                    add_product(sums[t], h[p], x[TILE - 1 - t + p]);
            }
        }
#pragma unroll
        for (int t = 0; t < TILE; t++)
            total[t] = total[t] + sums[t];
    }
#pragma unroll
    for (int t = 0; t < TILE; t++) {
        if (first + t < op.blocks)
            sum_at<real>(op, blockIdx.y, first + t, bin) = total[t];
    }
}

/* One short block has too few bins to fill the GPU, so the paths are shared out as well. */
template <typename real>
static __global__ void __launch_bounds__(BINS *MOST_WAYS)
    multiply_one(ffl_multiply_op op, int index)
{
    __shared__ cplx<real> parts[MOST_WAYS][BINS];
    const int bin = (int)(op.first_bin + blockIdx.x * BINS + threadIdx.x);
    const bool is_in_range = bin < op.first_bin + op.bins;
    cplx<real> total = is_in_range
                           ? sum_paths<real>(op, blockIdx.y, bin, index, threadIdx.y, blockDim.y)
                           : cplx<real>{};

    parts[threadIdx.y][threadIdx.x] = total;
    __syncthreads();
    if (threadIdx.y > 0 || !is_in_range)
        return;
    for (unsigned way = 1; way < blockDim.y; way++)
        total = total + parts[way][threadIdx.x];
    sum_at<real>(op, blockIdx.y, 0, bin) = total;
}

cudaError_t ffl_launch_multiply(const ffl_op *whole, cudaStream_t stream)
{
    const ffl_multiply_op &op = whole->multiply;
    const unsigned tiles = ffl_ceil_div(op.blocks, TILE);

    return with_precision(whole, [&](auto zero) {
        using real = decltype(zero);
        if (op.blocks == 1) {
            const dim3 grid(ffl_ceil_div(op.bins, BINS), op.outputs);
            const dim3 threads(BINS, ffl_clamp(op.most_paths, 1, MOST_WAYS));
            multiply_one<real>
                <<<grid, threads, 0, stream>>>(op, (int)(op.first_block % op.history.capacity));
        } else {
            const dim3 grid(tiles * ffl_ceil_div(op.bins, 2 * BINS), op.outputs);
            multiply_tiles<real><<<grid, 2 * BINS, 0, stream>>>(op, tiles);
        }
    });
}
