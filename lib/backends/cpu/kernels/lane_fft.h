/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A forward DFT in every lane at once, of a length whose factors are 2, 3, 5 and 7. */
#ifndef FFL_CPU_LANE_FFT_H
#define FFL_CPU_LANE_FFT_H

#include "backends/cpu/kernels/prefetch.h"
#include "backends/cpu/kernels/terms.h"

#define lane_fft_init VARIANT(lane_fft_init)
#define lane_fft_run VARIANT(lane_fft_run)

#define MOST_PASSES 16

typedef struct lane_pass {
    int radix;
    int32_t part;   /* the length of the transforms that are left after it */
    int32_t blocks; /* how many there are before it */
} lane_pass;

typedef struct lane_fft {
    int64_t length;
    int pass_count;
    lane_pass passes[MOST_PASSES];
    parts roots;
    int32_t *places; /* where each bin ends up */
} lane_fft;

/* Its tables are the caller's, and have `length` entries each. */
void lane_fft_init(lane_fft *fft, int64_t length, parts roots, int32_t *places);

/*
 * Term n is at `from` + n * stride, which may be `to`. Where there are `factors`, each result is
 * multiplied by the one in its place.
 */
void lane_fft_run(const lane_fft *fft, parts from, int64_t stride, terms *to, const terms *factors,
                  prefetcher *ahead);

#endif
