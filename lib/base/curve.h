/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A frequency response that suits any rate, as the rows of an array. The readers of files make
 * these, and the design of filters takes them. Its gain in dB is the sum of its rows'.
 */
#ifndef FFL_BASE_CURVE_H
#define FFL_BASE_CURVE_H

#include <fftflow/array.h>

/* All but the first two are the biquads of Bristow-Johnson's "Audio EQ Cookbook". */
typedef enum ffl_curve_kind {
    FFL_CURVE_POINT, /* these come first, with rising frequencies, and are joined by lines */
    FFL_CURVE_GAIN,
    FFL_CURVE_PEAK,
    FFL_CURVE_LOW_SHELF,
    FFL_CURVE_HIGH_SHELF,
    FFL_CURVE_LOW_PASS,
    FFL_CURVE_HIGH_PASS,
    FFL_CURVE_BAND_PASS,
    FFL_CURVE_NOTCH,
} ffl_curve_kind;

typedef struct ffl_curve_row {
    double kind;
    double hz;
    double decibels;
    double q;
    double octaves; /* the bandwidth, where `q` is 0 */
} ffl_curve_row;

#define FFL_CURVE_MOST_DECIBELS 200

/* No table of numbers and no signal has this shape, so an array tells what it holds. */
static inline fftflow_array_info ffl_curve_info(int64_t rows, const char *name)
{
    return (fftflow_array_info){
        .format = FFTFLOW_F64,
        .shape = {(uint64_t)rows, 1, sizeof(ffl_curve_row) / sizeof(double)},
        .name = name};
}

static inline bool ffl_has_curve_rows(const fftflow_array_info *array)
{
    const fftflow_array_info model = ffl_curve_info(0, NULL);

    return array->format == model.format && !array->is_complex && array->rate == 0 &&
           array->shape[1] == model.shape[1] && array->shape[2] == model.shape[2];
}

#endif
