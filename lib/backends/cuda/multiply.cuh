/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sums of products of spectra. */
#ifndef FFL_CUDA_MULTIPLY_CUH
#define FFL_CUDA_MULTIPLY_CUH

#include "backends/cuda/device.cuh"

template <typename type>
static __device__ __forceinline__ void add_product(type &sum, type a, type b)
{
    sum.x = fma(-a.y, b.y, fma(a.x, b.x, sum.x));
    sum.y = fma(a.y, b.x, fma(a.x, b.y, sum.y));
}

/* Walks back through a row of the history, giving zero for blocks that do not count. */
template <typename real>
struct history_walk {
    const cplx<real> *row;
    int stride; /* a row is short enough for these three, in complex values */
    int length;
    int offset;
    int taken;
    int first; /* the blocks that count, as numbers of steps back */
    int end;

    /* Not through the read-only cache: a bundle has just written the newest block. */
    __device__ cplx<real> next()
    {
        const bool counts = taken >= first && taken < end;
        const cplx<real> value = counts ? row[offset] : cplx<real>{};

        taken++;
        offset = (offset > 0 ? offset : length) - stride;
        return value;
    }
};

/* The walk for sums of `count` blocks that end with `newest`, which is at `index`. */
template <typename real>
static __device__ history_walk<real> walk_from(const ffl_multiply_op &op, const ffl_path &path,
                                               int bin, int64_t newest, int index, int count)
{
    const ffl_blocks &history = op.history;

    return {(const cplx<real> *)history.data + path.input * history.capacity * history.stride + bin,
            (int)history.stride,
            (int)history.capacity * (int)history.stride,
            index * (int)history.stride,
            0,
            to_int(newest - (op.first_block + op.blocks - 1)),
            min(path.partitions + count - 1, to_int(newest - op.oldest_block + 1))};
}

template <typename real>
static __device__ const cplx<real> *kernel_of(const ffl_multiply_op &op, const ffl_path &path,
                                              int bin)
{
    return (const cplx<real> *)op.kernels.data +
           path.kernel * op.kernels.capacity * op.kernels.stride + bin;
}

template <typename real>
static __device__ cplx<real> &sum_at(const ffl_multiply_op &op, unsigned output, int block, int bin)
{
    return ((cplx<real> *)op.sum.data)[(output * op.sum.capacity + block) * op.sum.stride + bin];
}

/* One bin of a single block, over every path of a way. The block is at `index` in the history. */
template <typename real>
static __device__ cplx<real> sum_paths(const ffl_multiply_op &op, unsigned output, int bin,
                                       int index, int way, int ways)
{
    cplx<real> total = {};

    for (int i = op.path_starts[output] + way; i < op.path_starts[output + 1]; i += ways) {
        const ffl_path path = op.paths[i];
        const cplx<real> *kernel = kernel_of<real>(op, path, bin);
        history_walk<real> walk = walk_from<real>(op, path, bin, op.first_block, index, 1);
        cplx<real> sum = {};

#pragma unroll 8
        for (int p = 0; p < walk.end; p++)
            add_product(sum, __ldg(kernel + p * op.kernels.stride), walk.next());
        total = total + sum;
    }
    return total;
}

#endif
