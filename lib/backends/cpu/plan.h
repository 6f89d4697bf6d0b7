/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_CPU_PLAN_H
#define FFL_CPU_PLAN_H

#include "backends/backend.h"
#include "backends/cpu/fft.h"

/* In the plan's precision. One allocation holds both. */
typedef struct ffl_phasors {
    void *cosines;
    void *sines;
} ffl_phasors;

typedef struct ffl_cpu_plan {
    ffl_plan base;
    ffl_fft *forward;
    ffl_fft *inverse;

    /*
     * A block's polynomial is halved until its remainders have `leaf` terms, which fit the first
     * cache. The FFT library transforms those, unless they are a power of two: halving them to the
     * end sorts nothing, and so is faster. Node 1 is the whole, and n has the halves 2n and 2n + 1.
     */
    int64_t leaf;
    ffl_phasors roots;  /* the square root of the modulus of each node that is halved */
    ffl_phasors twists; /* make each leaf cyclic, for the library */

    int64_t lanes; /* the workers that have scratch */
    char *scratch;
    int64_t scratch_bytes; /* of each of a worker's two areas */
} ffl_cpu_plan;

/* Area 0 or 1, each of `size` complex values and a little more. */
static inline void *ffl_cpu_scratch(const ffl_cpu_plan *plan, int worker, int area)
{
    return plan->scratch + (2 * worker + area) * plan->scratch_bytes;
}

#endif
