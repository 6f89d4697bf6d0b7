/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that arithmetic bounds. AVX-512 lowers some processors' clocks, so no others use it.
 */
#include "backends/cpu/kernels/kernels.h"

ffl_cpu_kernel *const VARIANT(kernels)[FFL_OP_COUNT] = {
    [FFL_OP_POLYPHASE] = VARIANT(polyphase),
};
