/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A complex matrix product for each bin: outputs by blocks, from filters times inputs by blocks. */
#ifndef FFL_CPU_MATRIX_H
#define FFL_CPU_MATRIX_H

#include "backends/cpu/kernels/terms.h"

#define multiply_column VARIANT(multiply_column)

/* The sums of this many outputs and blocks stay in registers. */
#define KERNEL_OUTPUTS (REGISTERS / 8)
#define KERNEL_BLOCKS (REGISTERS > 16 ? 3 : 2)

/* The inputs that all outputs take before the next ones, so that their blocks stay in the cache. */
#define SLICE_INPUTS (12 * FFL_KIB / (int64_t)sizeof(terms))

/* A column is a vector of bins. The outputs' spectra take the place of the inputs'. */
typedef struct matrix_product {
    int64_t inputs;
    int64_t outputs;
    int64_t blocks;
    const terms *filters;
    terms *spectra;
    int64_t channel_pitch;
    int64_t block_pitch;
} matrix_product;

/* Of the group that `output` is in. The last may be short. */
static inline int64_t group_outputs(int64_t outputs, int64_t output)
{
    return ffl_min(KERNEL_OUTPUTS, outputs - (output - output % KERNEL_OUTPUTS));
}

/* Filters are stored in the order that they are used in, one column after another. */
static inline int64_t filter_place(int64_t inputs, int64_t outputs, int64_t input, int64_t output)
{
    const int64_t first = input - input % SLICE_INPUTS;
    const int64_t slice = ffl_min(SLICE_INPUTS, inputs - first);

    return first * outputs + (output - output % KERNEL_OUTPUTS) * slice +
           (input - first) * group_outputs(outputs, output) + output % KERNEL_OUTPUTS;
}

/* `panel` is room for a column of the inputs, with the blocks rounded up to KERNEL_BLOCKS. */
void multiply_column(const matrix_product *product, int64_t column, terms *panel);

#endif
