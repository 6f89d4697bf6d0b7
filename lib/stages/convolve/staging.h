/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bringing taps into pinned memory, for the device to transform. */
#ifndef FFL_CONVOLVE_STAGING_H
#define FFL_CONVOLVE_STAGING_H

#include "stages/convolve/filter.h"

#define FFL_STAGING_BYTES (8 * FFL_MIB)

/* Some taps of a kernel for each row of `ring`. */
typedef struct ffl_staging {
    const ffl_kernel *const *kernels; /* NULL is silence */
    ffl_ring ring;
    double scale;
    int64_t first_tap; /* from the filter's time zero */
    int64_t taps;
} ffl_staging;

/* Fills the ring, runs `op` on it, and waits. */
fftflow_status ffl_stage_and_run(const ffl_staging *staging, const ffl_op *op, ffl_workers *workers,
                                 ffl_queue *queue);

#endif
