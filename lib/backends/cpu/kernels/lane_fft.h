/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A forward DFT in every lane at once, of a length above 8 whose factors are 2, 3, 5 and 7. */
#ifndef FFL_CPU_LANE_FFT_H
#define FFL_CPU_LANE_FFT_H

#include "backends/cpu/kernels/prefetch.h"
#include "backends/cpu/kernels/terms.h"

#define lane_fft_cost VARIANT(lane_fft_cost)
#define lane_fft_table_bytes VARIANT(lane_fft_table_bytes)
#define lane_fft_init VARIANT(lane_fft_init)
#define lane_fft_run VARIANT(lane_fft_run)

#define MOST_PASSES 16
#define MOST_RADIX 8

typedef struct lane_pass {
    int radix;
    int32_t part;   /* the length of the transforms that are left after it */
    int32_t blocks; /* how many there are before it */
    const real *twiddles;
    real cosines[MOST_RADIX]; /* of the roots of the radix's odd factor */
    real sines[MOST_RADIX];
} lane_pass;

typedef struct lane_fft {
    int64_t length;
    int pass_count;
    lane_pass passes[MOST_PASSES];
    const int32_t *first_bins; /* of each block of the last pass */
} lane_fft;

/* Term n is at `first` + n * stride. */
typedef struct series {
    parts first;
    int64_t stride;
} series;

FFL_INLINE series series_of(terms *values)
{
    return (series){{(real *)&values->re, (real *)&values->im}, 2 * LANES};
}

/* Swapping the parts, before and after, turns a DFT into its inverse. */
FFL_INLINE series swapped(series values)
{
    return (series){{values.first.im, values.first.re}, values.stride};
}

/* In passes over a term, with `moves` for taking it to its lane and back. */
double lane_fft_cost(int64_t length, double moves);

/* The tables are the caller's. Their size is a whole number of cache lines. */
int64_t lane_fft_table_bytes(int64_t length);
void lane_fft_init(lane_fft *fft, int64_t length, void *tables);

/*
 * `work` may be where the input is, and the result must be apart from both. Where there are
 * `factors`, each bin is multiplied by its own.
 */
void lane_fft_run(const lane_fft *fft, const series *from, terms *work, const series *to,
                  const terms *factors, prefetcher *ahead);

#endif
