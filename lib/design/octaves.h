/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An impulse response's spectrum on a logarithmic axis, smoothed over a fraction of an octave. */
#ifndef FFL_DESIGN_OCTAVES_H
#define FFL_DESIGN_OCTAVES_H

#include <complex.h>
#include <fftflow/array.h>

/* The bins of one transform that serve as rows. Free it whatever the result of its init. */
typedef struct ffl_octaves {
    const fftflow_array_info *ir;
    double rate;
    int64_t size;
    int64_t *bins;
    int64_t count;
} ffl_octaves;

/* Refuses what is not a real, finite impulse response. */
fftflow_status ffl_check_impulse_response(const fftflow_array_info *ir);

/* The rows run from a quarter of ffl_lowest_frequency() to the Nyquist frequency. */
fftflow_status ffl_octaves_init(ffl_octaves *octaves, const fftflow_array_info *ir, double rate);
void ffl_octaves_free(ffl_octaves *octaves);

static inline double ffl_octaves_hz(const ffl_octaves *octaves, int64_t row)
{
    return (double)octaves->bins[row] * octaves->rate / (double)octaves->size;
}

/* How many octaves a row stands for. */
double ffl_octaves_width(const ffl_octaves *octaves, int64_t row);

/*
 * The size / 2 + 1 bins of a channel, or with `is_ramped` those of each tap times its index. Free
 * `*bins` whatever the result.
 */
fftflow_status ffl_octaves_transform(const ffl_octaves *octaves, int64_t channel, bool is_ramped,
                                     double complex **bins);

/*
 * Gives each row the mean of the bins around it, under a Hann window whose half-height width is
 * 1 / `fraction` of an octave; or with a fraction of 0, its own bin.
 */
fftflow_status ffl_octaves_smooth(const ffl_octaves *octaves, const double complex *bins,
                                  double fraction, double complex *rows);

/* The smoothed power of a channel in dB, for each row. */
fftflow_status ffl_octaves_levels(const ffl_octaves *octaves, int64_t channel, double fraction,
                                  double *levels);

#endif
