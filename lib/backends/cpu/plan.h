/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_CPU_PLAN_H
#define FFL_CPU_PLAN_H

#include "backends/backend.h"
#include "backends/cpu/fft.h"

typedef struct ffl_cpu_plan {
    ffl_plan base;
    ffl_fft *forward;
    ffl_fft *inverse;

    /*
     * A block's polynomial is halved until its remainders have `leaf` terms, since the FFT library
     * is twice as fast within the first cache. Node 1 is the whole, and n has the halves 2n, 2n
     * + 1.
     */
    int64_t leaf;
    double (*roots)[2]; /* the square root of each inner node's modulus */
    void *twists;       /* make each leaf cyclic: all the cosines, then all the sines */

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
