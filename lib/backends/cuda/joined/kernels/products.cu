/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A matrix product at each of POINTS bins: from (INPUTS, steps, bins) in `spectra` and (OUTPUTS,
 * INPUTS, bins) of filters, to (OUTPUTS, steps, bins) in `scratch`. A thread sums THREAD_OUTPUTS by
 * THREAD_STEPS of one bin, and a thread block has OUTPUT_LANES by STEP_LANES by BINS threads. The
 * operands come through shared memory DEPTH inputs at a time, in a pipeline of STAGES.
 */
#include "dft.cuh"

constexpr int TILE_OUTPUTS = OUTPUT_LANES * THREAD_OUTPUTS;
constexpr int TILE_STEPS = STEP_LANES * THREAD_STEPS;
constexpr int OUTPUT_TILES = ceil_div(OUTPUTS, TILE_OUTPUTS);
/* An input's share of a stage is a row of bins for each output, and then for each step. */
constexpr int INPUT_CELLS = (TILE_OUTPUTS + TILE_STEPS) * BINS;
constexpr int PIECE = 16 / sizeof(complex);
constexpr int PIECES = ceil_div(INPUT_CELLS / PIECE, THREADS);

extern __shared__ __align__(16) complex shared_cells[];

INLINE void start_copy(complex *to, const complex *from)
{
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((unsigned)__cvta_generic_to_shared(to)),
        "l"(from));
#else
    *(float4 *)to = *(const float4 *)from;
#endif
}

/* Closes a group of copies, and waits until no more than PENDING groups are under way. */
template <int PENDING>
INLINE void await_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;\ncp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

/* A thread's pieces of each input. Those past the ends are left out, and feed no stored sum. */
struct loader {
    const complex *from[PIECES];
    long long input_step[PIECES];

    __forceinline__ loader(const ffl_kernel_arguments &arguments, int first_output, int first_step,
                           int first_bin)
    {
#pragma unroll
        for (int i = 0; i < PIECES; i++) {
            const int cell = (threadIdx.x + i * THREADS) * PIECE;
            const int output = first_output + cell / BINS;
            const int step = first_step + cell / BINS - TILE_OUTPUTS;
            const bool is_filter = cell < TILE_OUTPUTS * BINS;

            from[i] = is_filter
                          ? (const complex *)arguments.filters + (long long)output * INPUTS * POINTS
                          : (const complex *)arguments.spectra + (long long)step * POINTS;
            from[i] += first_bin + cell % BINS;
            input_step[i] = is_filter ? POINTS : (long long)arguments.steps * POINTS;
            if (cell >= INPUT_CELLS || (is_filter ? output >= OUTPUTS : step >= arguments.steps))
                input_step[i] = 0;
        }
    }

    /* Chunks are asked for in order. */
    __forceinline__ void start(int chunk)
    {
        complex *to = shared_cells + chunk % STAGES * DEPTH * INPUT_CELLS + threadIdx.x * PIECE;

#pragma unroll
        for (int input = 0; input < DEPTH; input++) {
#pragma unroll
            for (int i = 0; i < PIECES; i++) {
                if (input_step[i] && chunk * DEPTH + input < INPUTS)
                    start_copy(to + input * INPUT_CELLS + i * THREADS * PIECE, from[i]);
                from[i] += input_step[i];
            }
        }
    }
};

INLINE void add_products(complex (&sums)[THREAD_OUTPUTS][THREAD_STEPS], const complex *filters,
                         const complex *spectra)
{
    complex weights[THREAD_OUTPUTS];

#pragma unroll
    for (int o = 0; o < THREAD_OUTPUTS; o++)
        weights[o] = filters[o * OUTPUT_LANES * BINS];
#pragma unroll
    for (int s = 0; s < THREAD_STEPS; s++) {
        const complex x = spectra[s * STEP_LANES * BINS];

#pragma unroll
        for (int o = 0; o < THREAD_OUTPUTS; o++) {
            sums[o][s].x = fma(-weights[o].y, x.y, fma(weights[o].x, x.x, sums[o][s].x));
            sums[o][s].y = fma(weights[o].y, x.x, fma(weights[o].x, x.y, sums[o][s].y));
        }
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, LEAST_BLOCKS)
    kernel(const ffl_kernel_arguments arguments)
{
    /* Neighbouring threads that read the same cell make a load cheaper, so they vary first. */
    constexpr int NEAR_STEPS = STEP_LANES > 1 ? 2 : 1;
    constexpr int NEAR_OUTPUTS = OUTPUT_LANES > 1 ? 2 : 1;
    const int far = threadIdx.x / (NEAR_STEPS * NEAR_OUTPUTS * BINS);
    const int bin = threadIdx.x / (NEAR_STEPS * NEAR_OUTPUTS) % BINS;
    const int step_lane = threadIdx.x % NEAR_STEPS + far % (STEP_LANES / NEAR_STEPS) * NEAR_STEPS;
    const int output_lane =
        threadIdx.x / NEAR_STEPS % NEAR_OUTPUTS + far / (STEP_LANES / NEAR_STEPS) * NEAR_OUTPUTS;
    const int tiles = OUTPUT_TILES * ceil_div(arguments.steps, TILE_STEPS);
    const int first_output = blockIdx.x % OUTPUT_TILES * TILE_OUTPUTS;
    const int first_step = blockIdx.x % tiles / OUTPUT_TILES * TILE_STEPS;
    const int first_bin = blockIdx.x / tiles * BINS;
    loader operands(arguments, first_output, first_step, first_bin);
    complex sums[THREAD_OUTPUTS][THREAD_STEPS] = {};

#pragma unroll
    for (int chunk = 0; chunk < STAGES - 2; chunk++) {
        operands.start(chunk);
        await_copies<STAGES>();
    }
    operands.start(STAGES - 2);
#pragma unroll 1
    for (int chunk = 0; chunk < ceil_div(INPUTS, DEPTH); chunk++) {
        const complex *cells = shared_cells + chunk % STAGES * DEPTH * INPUT_CELLS + bin;

        await_copies<STAGES - 2>();
        __syncthreads();
        operands.start(chunk + STAGES - 1);
#pragma unroll
        for (int input = 0; input < DEPTH; input++) {
            if (INPUTS % DEPTH == 0 || chunk * DEPTH + input < INPUTS)
                add_products(sums, cells + input * INPUT_CELLS + output_lane * BINS,
                             cells + input * INPUT_CELLS + (TILE_OUTPUTS + step_lane) * BINS);
        }
    }
#pragma unroll
    for (int o = 0; o < THREAD_OUTPUTS; o++) {
#pragma unroll
        for (int s = 0; s < THREAD_STEPS; s++) {
            const long long output = first_output + output_lane + o * OUTPUT_LANES;
            const int step = first_step + step_lane + s * STEP_LANES;

            if (output < OUTPUTS && step < arguments.steps)
                ((complex *)arguments
                     .scratch)[(output * arguments.steps + step) * POINTS + first_bin + bin] =
                    sums[o][s];
        }
    }
}
