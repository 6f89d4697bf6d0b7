/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Solving Toeplitz systems with whole transforms, in f64. A complex number is two doubles. */
#ifndef FFL_WHOLE_TOEPLITZ_H
#define FFL_WHOLE_TOEPLITZ_H

#include <fftflow/complex.h>

#include "whole/transform.h"

/* The signals of one period. A real one has the half of a spectrum. */
typedef struct ffl_circle {
    fftflow_device *device;
    int64_t parts; /* 1 for real numbers, and 2 for complex ones */
    int64_t size;
    int64_t bins;
} ffl_circle;

/* One of `least` frames or a few more, whose transforms are fast. */
ffl_circle ffl_circle_of(fftflow_device *device, int64_t parts, int64_t least);

/* Zeros for a signal or a spectrum, to free() or to transform. NULL without memory. */
void *ffl_circle_zeros(const ffl_circle *circle);

/* Takes `data`, even NULL for want of memory, and replaces `*result`. */
fftflow_status ffl_circle_transform(const ffl_circle *circle, void *data, bool inverse,
                                    fftflow_array **result);

static inline const double *ffl_samples_of(const fftflow_array *signal)
{
    return fftflow_array_get_info(signal)->data;
}

static inline const fftflow_complex *ffl_bins_of(const fftflow_array *spectrum)
{
    return fftflow_array_get_info(spectrum)->data;
}

/* The first `frames` of the circular convolution of a signal of that length are to be `wanted`. */
typedef struct ffl_toeplitz_system {
    const ffl_circle *circle;
    const double *powers; /* the spectrum to convolve with, which is above 0 in each bin */
    const double *wanted;
    int64_t frames;
    double tolerance; /* of the error's energy, with each bin weighed by its power */
} ffl_toeplitz_system;

/* Improves `solution`, which comes as a guess. */
fftflow_status ffl_toeplitz_solve(const ffl_toeplitz_system *system, double *solution);

#endif
