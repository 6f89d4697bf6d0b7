/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cpu/kernels/matrix.h"

/* Inputs summed at a time. Their filters fit the first cache, and short sums round less. */
#define DEPTH 32

typedef struct kernel_call {
    const terms *filters;
    const terms *panel;
    const terms *ahead; /* filters to fetch meanwhile */
    int64_t depth;
    terms *sums;
    bool accumulates;
} kernel_call;

FFL_INLINE void kernel(const matrix_product *product, kernel_call call, int outputs, int blocks)
{
    const int64_t channel_pitch = product->channel_pitch;
    const int64_t block_pitch = product->block_pitch;
    vector re[KERNEL_OUTPUTS][KERNEL_BLOCKS] = {{{0}}};
    vector im[KERNEL_OUTPUTS][KERNEL_BLOCKS] = {{{0}}};

    for (int64_t input = 0; input < call.depth; input++) {
        const terms *x = call.panel + input * KERNEL_BLOCKS;

        UNROLLED
        for (size_t line = 0; line < sizeof(terms); line += CACHE_LINE)
            __builtin_prefetch((const char *)(call.ahead + input) + line, 0, 2);
        UNROLLED
        for (int o = 0; o < outputs; o++) {
            const terms h = call.filters[input * outputs + o];

            UNROLLED
            for (int t = 0; t < blocks; t++) {
                re[o][t] += h.re * x[t].re;
                im[o][t] += h.re * x[t].im;
            }
            UNROLLED
            for (int t = 0; t < blocks; t++) {
                re[o][t] -= h.im * x[t].im;
                im[o][t] += h.im * x[t].re;
            }
        }
    }
    UNROLLED
    for (int t = 0; t < blocks; t++) {
        UNROLLED
        for (int o = 0; o < outputs; o++) {
            terms *to = call.sums + t * block_pitch + o * channel_pitch;
            const terms sum = {re[o][t], im[o][t]};

            *to = call.accumulates ? plus(*to, sum) : sum;
        }
    }
}

/* The panel is (blocks / KERNEL_BLOCKS, inputs, KERNEL_BLOCKS). */
static void pack(const matrix_product *product, int64_t column, terms *panel)
{
    for (int64_t block = 0; block < product->blocks; block++) {
        const terms *from = product->spectra + block * product->block_pitch + column;
        terms *to =
            panel + block / KERNEL_BLOCKS * KERNEL_BLOCKS * product->inputs + block % KERNEL_BLOCKS;

        for (int64_t input = 0; input < product->inputs; input++)
            to[input * KERNEL_BLOCKS] = from[input * product->channel_pitch];
    }
}

FFL_INLINE void multiply_blocks(const matrix_product *product, kernel_call call, int outputs)
{
    const terms *next = call.filters + call.depth * outputs;

    for (int64_t block = 0; block < product->blocks; block += KERNEL_BLOCKS) {
        const int64_t left = product->blocks - block;

        call.ahead = next + block / KERNEL_BLOCKS % KERNEL_OUTPUTS * call.depth;
        if (left >= KERNEL_BLOCKS)
            kernel(product, call, outputs, KERNEL_BLOCKS);
        else if (left == 2)
            kernel(product, call, outputs, 2);
        else
            kernel(product, call, outputs, 1);
        call.panel += KERNEL_BLOCKS * product->inputs;
        call.sums += KERNEL_BLOCKS * product->block_pitch;
    }
}

static void multiply_panel(const matrix_product *product, kernel_call call, int64_t outputs)
{
    UNROLLED
    for (int each = 1; each <= KERNEL_OUTPUTS; each++) {
        if (each == outputs)
            multiply_blocks(product, call, each);
    }
}

static void multiply_slice(const matrix_product *product, int64_t column, int64_t first,
                           const terms *panel)
{
    const int64_t inputs = product->inputs;
    const int64_t end = ffl_min(first + SLICE_INPUTS, inputs);
    const terms *filters = product->filters + column * inputs * product->outputs;

    for (int64_t output = 0; output < product->outputs; output += KERNEL_OUTPUTS) {
        for (int64_t input = first; input < end; input += DEPTH)
            multiply_panel(
                product,
                (kernel_call){
                    .filters = filters + filter_place(inputs, product->outputs, input, output),
                    .panel = panel + input * KERNEL_BLOCKS,
                    .depth = ffl_min(DEPTH, end - input),
                    .sums = product->spectra + output * product->channel_pitch + column,
                    .accumulates = input > 0,
                },
                group_outputs(product->outputs, output));
    }
}

void multiply_column(const matrix_product *product, int64_t column, terms *panel)
{
    pack(product, column, panel);
    for (int64_t input = 0; input < product->inputs; input += SLICE_INPUTS)
        multiply_slice(product, column, input, panel);
}
