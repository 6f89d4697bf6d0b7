/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How operations reach the kernels, and kernels the threads. */
#ifndef FFL_CPU_DISPATCH_H
#define FFL_CPU_DISPATCH_H

#include "backends/backend.h"

typedef void ffl_cpu_kernel(const ffl_op *op, ffl_workers *workers);

/* kernels/ is compiled once for each of these. */
extern ffl_cpu_kernel *const ffl_cpu_kernels_plain_32[FFL_OP_COUNT];
extern ffl_cpu_kernel *const ffl_cpu_kernels_plain_64[FFL_OP_COUNT];
extern ffl_cpu_kernel *const ffl_cpu_kernels_avx2_32[FFL_OP_COUNT];
extern ffl_cpu_kernel *const ffl_cpu_kernels_avx2_64[FFL_OP_COUNT];
/* Only those that gain from it. The rest are NULL. */
extern ffl_cpu_kernel *const ffl_cpu_kernels_avx512_32[FFL_OP_COUNT];
extern ffl_cpu_kernel *const ffl_cpu_kernels_avx512_64[FFL_OP_COUNT];

/* Does the items from `first` up to `end`. */
typedef void ffl_cpu_range(const void *job, int64_t first, int64_t end, int worker);

/* Shares out `items`, of about `values` numbers each, in ranges long enough to be worth a task. */
void ffl_cpu_share(ffl_workers *workers, int64_t items, int64_t values, ffl_cpu_range *range,
                   const void *job);

#endif
