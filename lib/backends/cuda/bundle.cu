/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Several small operations in one launch of one thread block. */
#include "backends/cuda/convert.cuh"
#include "backends/cuda/fused_blocks.cuh"
#include "backends/cuda/mix.cuh"
#include "backends/cuda/multiply.cuh"

/* Past these, one thread block takes longer than a launch of its own would. */
constexpr int MOST_POINTS = 256;
constexpr int MOST_MIXED = 4 * THREADS;
constexpr int MOST_PRODUCTS_A_THREAD = 64;

template <int N = 32>
static __device__ void transform(const ffl_op &op, const ffl_fused &fused)
{
    if (fused.points == N && op.kind == FFL_OP_BLOCK_FORWARD)
        forward_blocks<N>(op.block_forward, fused, 0);
    else if (fused.points == N)
        inverse_blocks<N>(op.block_inverse, fused, 0);
    else if constexpr (N < MOST_POINTS)
        transform<2 * N>(op, fused);
}

static __device__ void multiply(const ffl_multiply_op &op)
{
    const unsigned bins = op.bins;
    const int index = (int)(op.first_block % op.history.capacity);

    for (unsigned i = threadIdx.x; i < op.outputs * bins; i += THREADS) {
        const int bin = (int)(op.first_bin + i % bins);
        sum_at<float>(op, i / bins, 0, bin) = sum_paths<float>(op, i / bins, bin, index, 0, 1);
    }
}

static __device__ void mix(const ffl_mix_op &op)
{
    const unsigned frames = op.frames;

    for (unsigned i = threadIdx.x; i < op.to.rows * frames; i += THREADS)
        mix_sample<float>(op, i / frames, i % frames);
}

static __global__ void __launch_bounds__(THREADS)
    run_bundle(const __grid_constant__ ffl_bundle bundle)
{
    extern __shared__ float2 shared[];

    for (int i = 0; i < bundle.count; i++) {
        const ffl_op &op = bundle.ops[i];

        if (op.kind == FFL_OP_UNPACK)
            unpack_tile<float, FFTFLOW_FORMAT_DEFAULT>(op.convert, tiling_of(op.convert), 0,
                                                       (float *)shared);
        else if (op.kind == FFL_OP_PACK)
            pack_tile<float, FFTFLOW_FORMAT_DEFAULT>(op.convert, tiling_of(op.convert), 0,
                                                     (float *)shared);
        else if (op.kind == FFL_OP_MIX)
            mix(op.mix);
        else if (op.kind == FFL_OP_MULTIPLY)
            multiply(op.multiply);
        else if (op.kind != FFL_OP_PUBLISH)
            transform(op, bundle.fused[i]);
        else if (threadIdx.x == 0)
            publish_counters(op.publish);
        __syncthreads();
    }
}

static bool transforms_fit(const ffl_fused *fused, int64_t count)
{
    return fused->points && fused->points <= MOST_POINTS &&
           count * fused->points <= THREADS * RADIX;
}

bool ffl_fits_in_bundle(const ffl_op *op, const ffl_fused *fused)
{
    const ffl_multiply_op &products = op->multiply;

    if (op->precision != FFTFLOW_F32)
        return false;
    switch (op->kind) {
    case FFL_OP_UNPACK:
    case FFL_OP_PACK:
        return op->convert.planes <= 1 && tiling_of(op->convert).tiles == 1;
    case FFL_OP_PUBLISH:
        return true;
    case FFL_OP_MIX:
        return op->mix.to.rows * op->mix.frames <= MOST_MIXED;
    case FFL_OP_MULTIPLY:
        return products.blocks == 1 && ffl_ceil_div(products.outputs * products.bins, THREADS) *
                                               ffl_max(1, products.most_paths) *
                                               products.kernels.capacity <=
                                           MOST_PRODUCTS_A_THREAD;
    case FFL_OP_BLOCK_FORWARD:
        return transforms_fit(fused, op->block_forward.from.ring.rows * op->block_forward.blocks);
    case FFL_OP_BLOCK_INVERSE:
        return transforms_fit(fused, op->block_inverse.to.rows * op->block_inverse.blocks);
    default:
        return false;
    }
}

cudaError_t ffl_launch_bundle(const ffl_bundle *bundle, cudaStream_t stream)
{
    constexpr int BYTES = fft_shape<MOST_POINTS>::shared_bytes;
    static_assert(BYTES >= TILE_CELLS * sizeof(float));

    run_bundle<<<1, THREADS, BYTES, stream>>>(*bundle);
    return cudaGetLastError();
}
