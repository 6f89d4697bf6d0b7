/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A thread has one bin of one output. */
#include "backends/cuda/multiply.cuh"

constexpr int BINS = 64;
/* Blocks that a thread sums at once, so that each value it loads serves that many products. */
constexpr int TILE = 8;
constexpr int TILE_THREADS = 128;
constexpr int MOST_WAYS = 8;

/* Adds a path's share to a tile of sums. The tile's last block is at `index` in the history. */
template <typename real>
static __device__ __forceinline__ void sum_tile(const ffl_multiply_op &op, ffl_path path, int bin,
                                                int64_t newest, int index, cplx<real> (&sums)[TILE])
{
    const cplx<real> *kernel = kernel_of<real>(op, path, bin);
    history_walk<real> walk = walk_from<real>(op, path, bin, newest, index, TILE);
    cplx<real> x[2 * TILE - 1];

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
            h[p] = done + p < path.partitions ? __ldg(kernel + (done + p) * walk.stride)
                                              : cplx<real>{};
        }
#pragma unroll
        for (int p = 0; p < TILE; p++) {
#pragma unroll
            for (int t = 0; t < TILE; t++)
                add_product(sums[t], h[p], x[TILE - 1 - t + p]);
        }
    }
}

/*
 * Tiles of the same bins are neighbours in a thread block and in the grid, so that they share the
 * caches. Outputs go from last to first, to meet what the transforms on either side have cached.
 * SEVERAL paths are each summed apart, which rounds less and takes more registers.
 */
template <typename real, bool SEVERAL>
static __global__ void __launch_bounds__(TILE_THREADS, sizeof(real) == 8 ? 2 : (SEVERAL ? 4 : 6))
    multiply_tiles(ffl_multiply_op op, int first_index)
{
    const unsigned output = gridDim.z - 1 - blockIdx.z;
    const int first = (int)(blockIdx.x * blockDim.y + threadIdx.y) * TILE;
    const int bin = (int)op.first_bin + (int)(blockIdx.y * blockDim.x + threadIdx.x);
    const int64_t newest = op.first_block + first + TILE - 1;
    const int index = (unsigned)(first_index + first + TILE - 1) % (unsigned)op.history.capacity;
    const int begin = op.path_starts[output];
    const int end = op.path_starts[output + 1];
    cplx<real> total[TILE] = {};

    if (bin >= op.first_bin + op.bins || first >= op.blocks)
        return;
    if (!SEVERAL && begin < end)
        sum_tile<real>(op, op.paths[begin], bin, newest, index, total);
    for (int i = begin; SEVERAL && i < end; i++) {
        cplx<real> sums[TILE] = {};

        sum_tile<real>(op, op.paths[i], bin, newest, index, sums);
#pragma unroll
        for (int t = 0; t < TILE; t++)
            total[t] = total[t] + sums[t];
    }

    cplx<real> *to = &sum_at<real>(op, output, first, bin);
#pragma unroll
    for (int t = 0; t < TILE; t++) {
        if (first + t < (int)op.blocks)
            to[t * (int)op.sum.stride] = total[t];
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
    const int index = (int)(op.first_block % op.history.capacity);
    const dim3 bins(ffl_ceil_div(op.bins, BINS), op.outputs);
    const dim3 ways(BINS, ffl_clamp(op.most_paths, 1, MOST_WAYS));
    const int stacked = op.blocks >= 4 * TILE ? 4 : 1;
    const dim3 threads(TILE_THREADS / stacked, stacked);
    const dim3 tiles(ffl_ceil_div(op.blocks, stacked * TILE), ffl_ceil_div(op.bins, threads.x),
                     op.outputs);

    return with_precision(whole, [&](auto zero) {
        using real = decltype(zero);
        if (op.blocks == 1)
            multiply_one<real><<<bins, ways, 0, stream>>>(op, index);
        else if (op.most_paths > 1)
            multiply_tiles<real, true><<<tiles, threads, 0, stream>>>(op, index);
        else
            multiply_tiles<real, false><<<tiles, threads, 0, stream>>>(op, index);
    });
}
