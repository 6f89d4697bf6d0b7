/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The real taps of a designed filter, and what can be made of them. */
#ifndef FFL_DESIGN_TAPS_H
#define FFL_DESIGN_TAPS_H

#include <fftflow/array.h>

/* Starts as zeros. Free it whatever the result of a function that fills or changes it. */
typedef struct ffl_taps {
    double *values;
    int64_t count;
    int64_t delay; /* the tap at time zero */
} ffl_taps;

/* Zeros, for the whole times that are less than `radius` from time zero. */
fftflow_status ffl_taps_init(ffl_taps *taps, double radius);
void ffl_taps_free(ffl_taps *taps);

/* Makes `taps` the two filters in a row. */
fftflow_status ffl_taps_convolve(ffl_taps *taps, const ffl_taps *other);

/*
 * Gives the filter the least delay that its magnitude allows. Its zeros are first filled in to a
 * magnitude of `floor`, which must be about the stop band's ripple or more.
 */
fftflow_status ffl_taps_to_minimum_phase(ffl_taps *taps, double floor);

/* Borrows the values. */
static inline fftflow_array_info ffl_taps_info(const ffl_taps *taps)
{
    return (fftflow_array_info){taps->values, FFTFLOW_F64, .shape = {(uint64_t)taps->count},
                                .name = "the designed filter"};
}

#endif
