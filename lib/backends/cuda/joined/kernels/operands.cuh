/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The operands of a matrix product at each of POINTS bins: from (INPUTS, steps, bins) in `spectra`
 * and (OUTPUTS, INPUTS, bins) of filters, to (OUTPUTS, steps, bins) in `scratch`. A thread block
 * has a tile of TILE_OUTPUTS by TILE_STEPS by BINS. Its operands come through shared memory in
 * chunks of DEPTH inputs, INPUT_PITCH cells apart, in a pipeline of STAGES.
 */
#pragma once

#include "dft.cuh"

constexpr int OUTPUT_TILES = ceil_div(OUTPUTS, TILE_OUTPUTS);
constexpr int CHUNKS = ceil_div(INPUTS, DEPTH);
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

struct tile {
    int first_output;
    int first_step;
    int first_bin;

    __forceinline__ explicit tile(const ffl_kernel_arguments &arguments)
    {
        const int tiles = OUTPUT_TILES * ceil_div(arguments.steps, TILE_STEPS);

        first_output = blockIdx.x % OUTPUT_TILES * TILE_OUTPUTS;
        first_step = blockIdx.x % tiles / OUTPUT_TILES * TILE_STEPS;
        first_bin = blockIdx.x / tiles * BINS;
    }

    /* Stores the bins from `bin` on that `sum` holds, unless they are past the ends. */
    template <typename type>
    __forceinline__ void store(const ffl_kernel_arguments &arguments, int own_output, int own_step,
                               int bin, type sum) const
    {
        const long long output = first_output + own_output;
        const int step = first_step + own_step;

        if (output < OUTPUTS && step < arguments.steps)
            *(type *)((complex *)arguments.scratch + (output * arguments.steps + step) * POINTS +
                      first_bin + bin) = sum;
    }
};

/* A thread's pieces of each input. Those past the ends are left out, and feed no stored sum. */
struct loader {
    const complex *from[PIECES];
    long long input_step[PIECES];

    __forceinline__ loader(const ffl_kernel_arguments &arguments, const tile &own)
    {
#pragma unroll
        for (int i = 0; i < PIECES; i++) {
            const int cell = (threadIdx.x + i * THREADS) * PIECE;
            const int output = own.first_output + cell / BINS;
            const int step = own.first_step + cell / BINS - TILE_OUTPUTS;
            const bool is_filter = cell < TILE_OUTPUTS * BINS;

            from[i] = is_filter
                          ? (const complex *)arguments.filters + (long long)output * INPUTS * POINTS
                          : (const complex *)arguments.spectra + (long long)step * POINTS;
            from[i] += own.first_bin + cell % BINS;
            input_step[i] = is_filter ? POINTS : (long long)arguments.steps * POINTS;
            if (cell >= INPUT_CELLS || (is_filter ? output >= OUTPUTS : step >= arguments.steps))
                input_step[i] = 0;
        }
    }

    /* Chunks, and the parts of each, are asked for in order. */
    __forceinline__ void start(int chunk, int part = 0, int parts = 1)
    {
        complex *to = shared_cells + chunk % STAGES * DEPTH * INPUT_PITCH + threadIdx.x * PIECE;

#pragma unroll
        for (int input = part * DEPTH / parts; input < (part + 1) * DEPTH / parts; input++) {
#pragma unroll
            for (int i = 0; i < PIECES; i++) {
                if (input_step[i] && chunk * DEPTH + input < INPUTS)
                    start_copy(to + input * INPUT_PITCH + i * THREADS * PIECE, from[i]);
                from[i] += input_step[i];
            }
        }
    }
};

/*
 * Calls `work(cells, inputs, fetch)` for each chunk in turn, which must call `fetch(part, parts)`
 * for each part of a later one. Every thread of the block must call it.
 */
template <typename function>
INLINE void each_chunk(const ffl_kernel_arguments &arguments, const tile &own, function work)
{
    loader operands(arguments, own);

#pragma unroll
    for (int chunk = 0; chunk < STAGES - 2; chunk++) {
        operands.start(chunk);
        await_copies<STAGES>();
    }
    operands.start(STAGES - 2);
#pragma unroll 1
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
        await_copies<STAGES - 2>();
        __syncthreads();
        work(shared_cells + chunk % STAGES * DEPTH * INPUT_PITCH,
             INPUTS % DEPTH == 0 ? DEPTH : INPUTS - chunk * DEPTH,
             [&](int part, int parts) { operands.start(chunk + STAGES - 1, part, parts); });
    }
}
