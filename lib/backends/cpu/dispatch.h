/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How operations reach the kernels, and kernels the threads. */
#ifndef FFL_CPU_DISPATCH_H
#define FFL_CPU_DISPATCH_H

#include "backends/backend.h"

typedef void ffl_cpu_kernel(const ffl_op *op, ffl_workers *workers);

/* A kind of join's own struct begins with this, and is one allocation. */
typedef struct ffl_cpu_join {
    ffl_join base;
    ffl_cpu_kernel *run;
    /* Either may be NULL, and both are freed with it. */
    ffl_plan *plan;
    void *tables;
} ffl_cpu_join;

/* Leaves `*join` as it is to decline. On failure, still free it. */
typedef fftflow_status ffl_cpu_join_maker(ffl_context *context, const ffl_join_spec *spec,
                                          int threads, ffl_cpu_join **join);

typedef struct ffl_cpu_kernels {
    ffl_cpu_kernel *const *ops; /* by kind; for AVX-512, NULL where there is no gain */
    ffl_cpu_join_maker *convolution_new;
    ffl_cpu_join_maker *phase_matrix_new;
    ffl_cpu_join_maker *short_time_new;
} ffl_cpu_kernels;

/* kernels/ is compiled once for each of these. */
extern const ffl_cpu_kernels ffl_cpu_kernels_plain_32, ffl_cpu_kernels_plain_64;
extern const ffl_cpu_kernels ffl_cpu_kernels_avx2_32, ffl_cpu_kernels_avx2_64;
extern const ffl_cpu_kernels ffl_cpu_kernels_avx512_32, ffl_cpu_kernels_avx512_64;

/* Does the items from `first` up to `end`. */
typedef void ffl_cpu_range(const void *job, int64_t first, int64_t end, int worker);

/* Shares out `items`, of about `values` numbers each, in ranges long enough to be worth a task. */
void ffl_cpu_share(ffl_workers *workers, int64_t items, int64_t values, ffl_cpu_range *range,
                   const void *job);

#endif
