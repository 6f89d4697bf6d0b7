/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cpu/kernels/joins.h"

static ffl_cpu_kernel *const ops[FFL_OP_COUNT] = {
    [FFL_OP_UNPACK] = VARIANT(convert),
    [FFL_OP_PACK] = VARIANT(convert),
    [FFL_OP_PUBLISH] = VARIANT(publish),
    [FFL_OP_MIX] = VARIANT(mix),
    [FFL_OP_REMIX] = VARIANT(remix),
    [FFL_OP_IMPORT] = VARIANT(import),
    [FFL_OP_BLOCK_FORWARD] = VARIANT(block_forward),
    [FFL_OP_MULTIPLY] = VARIANT(multiply),
    [FFL_OP_BLOCK_INVERSE] = VARIANT(block_inverse),
    [FFL_OP_MULTIPLY_INVERSE] = VARIANT(multiply_inverse),
    [FFL_OP_ANALYSE] = VARIANT(analyse),
    [FFL_OP_SYNTHESISE] = VARIANT(synthesise),
    [FFL_OP_EDGES] = VARIANT(edges),
    [FFL_OP_PERIODOGRAM] = VARIANT(periodogram),
    [FFL_OP_AVERAGE] = VARIANT(average),
    [FFL_OP_SEGMENTS] = VARIANT(segments),
    [FFL_OP_CROSS] = VARIANT(cross),
    [FFL_OP_RELATE] = VARIANT(relate),
    [FFL_OP_POLYPHASE] = VARIANT(polyphase),
    [FFL_OP_FARROW] = VARIANT(farrow),
    [FFL_OP_TUNE] = VARIANT(tune),
    [FFL_OP_SHIFT] = VARIANT(shift),
    [FFL_OP_MAGNITUDE] = VARIANT(magnitude),
    [FFL_OP_FOLD] = VARIANT(fold),
    [FFL_OP_FEATURES] = VARIANT(features),
    [FFL_OP_TALLY] = VARIANT(tally),
    [FFL_OP_MATH] = VARIANT(math),
    [FFL_OP_DENOISE] = VARIANT(denoise),
    [FFL_OP_WHOLE] = VARIANT(whole),
    [FFL_OP_TRANSPOSE] = VARIANT(transpose),
};

const ffl_cpu_kernels VARIANT(kernels) = {ops, VARIANT(convolution_new), VARIANT(phase_matrix_new),
                                          VARIANT(short_time_new)};
