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

/* A thread block's share of a plane: TILE_VALUES values, which need no transposing. */
struct plane_run {
    int width_log2; /* of the rows in a plane */
    int values;
    int first_row;
    int64_t first_frame;
    int64_t first_sample;
    int64_t start; /* the first frame's place in the ring, or up to a turn more */

    __device__ plane_run(const ffl_convert_op &op, int64_t op_start)
        : width_log2(op.ring.rows > gridDim.y), first_row(blockIdx.y << width_log2),
          first_frame((int64_t)blockIdx.x * (TILE_VALUES >> width_log2)),
          first_sample((blockIdx.y * op.stride + first_frame) << width_log2),
          start(op_start + first_frame)
    {
        values = (int)ffl_min((op.frames - first_frame) << width_log2, TILE_VALUES);
    }

    __device__ int row(int value) const
    {
        return first_row + (value & width_log2);
    }

    template <typename real>
    __device__ real &in_ring(const ffl_convert_op &op, int value) const
    {
        const int64_t index = start + (value >> width_log2);
        return ((real *)op.ring
                    .data)[(row(value) - (index >= op.ring.capacity)) * op.ring.capacity + index];
    }
};

template <typename real, fftflow_format FORMAT>
static __global__ void __launch_bounds__(THREADS) unpack_planes(ffl_convert_op op, int64_t start)
{
    const plane_run own(op, start);
    real values[PER_THREAD] = {};
    int non_finite = 0;

#pragma unroll
    for (int turn = 0; turn < PER_THREAD; turn++) {
        const int value = turn * THREADS + threadIdx.x;

        if (value < own.values)
            ffl_load_sample(op.samples, FORMAT ? FORMAT : op.format, own.first_sample + value,
                            &values[turn]);
    }
#pragma unroll
    for (int turn = 0; turn < PER_THREAD; turn++) {
        const int value = turn * THREADS + threadIdx.x;

        non_finite += !isfinite(values[turn]);
        if (value < own.values)
            own.in_ring<real>(op, value) = isfinite(values[turn]) ? values[turn] : 0;
    }
    add_to_counter(&op.counters->non_finite, non_finite);
}

template <typename real, fftflow_format FORMAT>
static __global__ void __launch_bounds__(THREADS) pack_planes(ffl_convert_op op, int64_t start)
{
    const plane_run own(op, start);
    real values[PER_THREAD] = {};
    real peak = 0;
    int clipped = 0;

#pragma unroll
    for (int turn = 0; turn < PER_THREAD; turn++) {
        const int value = turn * THREADS + threadIdx.x;

        if (value < own.values)
            values[turn] = own.in_ring<real>(op, value);
    }
#pragma unroll
    for (int turn = 0; turn < PER_THREAD; turn++) {
        const int value = turn * THREADS + threadIdx.x;
        const int64_t frame = op.position + own.first_frame + (value >> own.width_log2);
        const bool dithers = !FORMAT && op.dither;

        peak = fmax(peak, fabs(values[turn]));
        if (value < own.values)
            clipped += ffl_store_sample(
                op.samples, FORMAT ? FORMAT : op.format, own.first_sample + value, values[turn],
                dithers ? ffl_dither(frame * op.ring.rows + own.row(value)) : 0);
    }
    add_to_counter(&op.counters->clipped, clipped);
    raise_peak(&op.counters->peak_bits, peak);
}

template <typename real, fftflow_format FORMAT>
static void launch_planes(const ffl_op *whole, cudaStream_t stream)
{
    const ffl_convert_op &op = whole->convert;
    const int64_t planes = ffl_max(1, op.planes);
    const dim3 grid(ffl_ceil_div(op.frames * (op.ring.rows / planes), TILE_VALUES), planes);
    const int64_t start = ffl_modulo(op.position, op.ring.capacity);

    if (whole->kind == FFL_OP_UNPACK)
        unpack_planes<real, FORMAT><<<grid, THREADS, 0, stream>>>(op, start);
    else
        pack_planes<real, FORMAT><<<grid, THREADS, 0, stream>>>(op, start);
}

template <typename real, fftflow_format FORMAT>
static void launch(const ffl_op *whole, cudaStream_t stream)
{
    const ffl_convert_op &op = whole->convert;
    const tiling shape = tiling_of(op);

    if (op.planes > 1 || op.ring.rows == 1)
        launch_planes<real, FORMAT>(whole, stream);
    else if (whole->kind == FFL_OP_UNPACK)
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
