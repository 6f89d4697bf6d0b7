/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/convert.cuh"

template <typename real, fftflow_format FORMAT>
static __global__ void __launch_bounds__(THREADS) unpack(ffl_convert_op op, tiling shape)
{
    __shared__ real cells[TILE_CELLS];

    if (FORMAT && tile<false>(op, shape, blockIdx.x).is_whole(op, shape))
        unpack_tile<real, FORMAT, true>(op, shape, blockIdx.x, cells);
    else
        unpack_tile<real, FORMAT>(op, shape, blockIdx.x, cells);
}

template <typename real, fftflow_format FORMAT>
static __global__ void __launch_bounds__(THREADS) pack(ffl_convert_op op, tiling shape)
{
    __shared__ real cells[TILE_CELLS];

    if (FORMAT && tile<false>(op, shape, blockIdx.x).is_whole(op, shape))
        pack_tile<real, FORMAT, true>(op, shape, blockIdx.x, cells);
    else
        pack_tile<real, FORMAT>(op, shape, blockIdx.x, cells);
}

template <typename real, fftflow_format FORMAT>
static void launch(const ffl_op *whole, cudaStream_t stream)
{
    const ffl_convert_op &op = whole->convert;
    const tiling shape = tiling_of(op);

    if (whole->kind == FFL_OP_UNPACK)
        unpack<real, FORMAT><<<shape.tiles, THREADS, 0, stream>>>(op, shape);
    else
        pack<real, FORMAT><<<shape.tiles, THREADS, 0, stream>>>(op, shape);
}

cudaError_t ffl_launch_convert(const ffl_op *op, cudaStream_t stream)
{
    if (op->precision == FFTFLOW_F64)
        launch<double, FFTFLOW_FORMAT_DEFAULT>(op, stream);
    else if (op->convert.format == FFTFLOW_F32)
        launch<float, FFTFLOW_F32>(op, stream);
    else if (op->convert.format == FFTFLOW_S16 && !op->convert.dither)
        launch<float, FFTFLOW_S16>(op, stream);
    else
        launch<float, FFTFLOW_FORMAT_DEFAULT>(op, stream);
    return cudaGetLastError();
}

static __global__ void publish(ffl_publish_op op)
{
    publish_counters(op);
}

cudaError_t ffl_launch_publish(const ffl_op *op, cudaStream_t stream)
{
    publish<<<1, 1, 0, stream>>>(op->publish);
    return cudaGetLastError();
}

cudaError_t ffl_cuda_probe_kernels(void)
{
    cudaFuncAttributes attributes;

    return cudaFuncGetAttributes(&attributes, publish);
}
