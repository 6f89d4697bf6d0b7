/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that arithmetic bounds. AVX-512 lowers some clocks, so no others use it. */
#include "backends/cpu/kernels/joins.h"

static ffl_cpu_kernel *const ops[FFL_OP_COUNT] = {
    [FFL_OP_BLOCK_FORWARD] = VARIANT(block_forward),
    [FFL_OP_MULTIPLY] = VARIANT(multiply),
    [FFL_OP_BLOCK_INVERSE] = VARIANT(block_inverse),
    [FFL_OP_MULTIPLY_INVERSE] = VARIANT(multiply_inverse),
    [FFL_OP_POLYPHASE] = VARIANT(polyphase),
    [FFL_OP_FEATURES] = VARIANT(features),
    [FFL_OP_FOLD] = VARIANT(fold),
    [FFL_OP_CROSS] = VARIANT(cross),
    [FFL_OP_TUNE] = VARIANT(tune),
};

const ffl_cpu_kernels VARIANT(kernels) = {ops, VARIANT(convolution_new), VARIANT(phase_matrix_new),
                                          VARIANT(short_time_new)};
