/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The product of operands.cuh in plain arithmetic. A thread block has OUTPUT_LANES by STEP_LANES by
 * BINS threads, and each sums some outputs and steps of one bin.
 */
#include "operands.cuh"

constexpr int THREAD_OUTPUTS = TILE_OUTPUTS / OUTPUT_LANES;
constexpr int THREAD_STEPS = TILE_STEPS / STEP_LANES;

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
    const tile own(arguments);
    complex sums[THREAD_OUTPUTS][THREAD_STEPS] = {};

    each_chunk(arguments, own, [&](const complex *cells, int inputs, auto fetch) {
        fetch(0, 1);
#pragma unroll
        for (int input = 0; input < DEPTH; input++) {
            const complex *rows = cells + input * INPUT_PITCH + bin;

            if (input < inputs)
                add_products(sums, rows + output_lane * BINS,
                             rows + (TILE_OUTPUTS + step_lane) * BINS);
        }
    });
#pragma unroll
    for (int o = 0; o < THREAD_OUTPUTS; o++) {
#pragma unroll
        for (int s = 0; s < THREAD_STEPS; s++)
            own.store(arguments, output_lane + o * OUTPUT_LANES, step_lane + s * STEP_LANES, bin,
                      sums[o][s]);
    }
}
