/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU back end, and the parts of it that the test back end computes with. */
#ifndef FFL_CPU_CPU_H
#define FFL_CPU_CPU_H

#include "backends/backend.h"

extern const ffl_backend ffl_cpu_backend;

/* Aligned for any vector, and released with free(). Sets the last error on failure. */
void *ffl_cpu_allocate(int64_t bytes);

fftflow_status ffl_cpu_plan_new(ffl_context *context, const ffl_plan_spec *spec, int threads,
                                ffl_plan **plan);
void ffl_cpu_plan_free(ffl_plan *plan);

fftflow_status ffl_cpu_join_new(ffl_context *context, const ffl_join_spec *spec, int threads,
                                ffl_join **join);
void ffl_cpu_join_free(ffl_join *join);

void ffl_cpu_run(const ffl_op *op, ffl_workers *workers);

#endif
