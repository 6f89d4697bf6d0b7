/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bringing taps into rows, for the device to transform. */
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

/* A queue that loads filters, and memory for its rings: pinned, unless taps are on the device. */
typedef struct ffl_loader {
    ffl_queue *queue;
    ffl_workers *workers;
    ffl_place place;
    void *memory;
    int64_t bytes;
} ffl_loader;

/* Makes `memory` at least that large. */
fftflow_status ffl_loader_reserve(ffl_loader *loader, int64_t bytes);

/* Lets its work end. It accepts one that is all zeros, and leaves it so. */
void ffl_loader_close(ffl_loader *loader);

/* Fills the ring, and runs `op` on it. It waits unless the taps are on the device. */
fftflow_status ffl_stage_and_run(const ffl_staging *staging, const ffl_op *op,
                                 const ffl_loader *loader);

#endif
